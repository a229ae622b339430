import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', '**/node_modules/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  {
    files: ['src/**/*.js'],
    languageOptions: { sourceType: 'script', globals: globals.browser },
    // These files are joined into one scope. ESLint sees one at a time, so tsc checks the names
    // that they share.
    rules: { 'no-undef': 'off', 'no-unused-vars': ['error', { vars: 'local' }] },
  },
  {
    // A form's fields hide these. See native.js.
    files: ['src/browser/js/**/*.js'],
    ignores: ['src/browser/js/native.js'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...[
          'children',
          'childNodes',
          'closest',
          'localName',
          'matches',
          'parentElement',
          'parentNode',
        ].map((property) => ({ property, message: 'Use the function in native.js.' })),
      ],
    },
  },
  {
    files: ['src/frontend/ui/**/*.js'],
    languageOptions: { sourceType: 'module' },
    rules: { 'no-undef': 'error' },
  },
  {
    files: ['**/*.mjs', 'eslint.config.js'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
