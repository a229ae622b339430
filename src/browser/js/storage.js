// A site's storage, in and out of a profile. IndexedDB is written as Playwright writes it.

/** A database with more text than this is a site's offline copy, and no part of a sign-in. */
const LARGEST_DATABASE = 4 << 20;
const MOST_RECORDS = 5000;

/** @typedef {[string, string][]} StoredItems */
/** @typedef {{ keyPath?: string, keyPathArray?: string[] }} KeyPath */
/** @typedef {{ key?: any, keyEncoded?: any, value?: any, valueEncoded?: any }} StoredRecord */
/** @typedef {KeyPath & { name: string, unique: boolean, multiEntry: boolean }} StoredIndex */
/**
 * @typedef {KeyPath & { name: string, autoIncrement: boolean, indexes: StoredIndex[],
 *   records: StoredRecord[] }} StoredStore
 */
/** @typedef {{ name: string, version: number, stores: StoredStore[] }} StoredDatabase */

/** @type {Record<string, any>} */
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
};

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
/** @param {string} text */
const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;

/**
 * A stored value as JSON. Throws for one that can't leave the browser, such as a device's key.
 * @param {any} value
 * @returns {any}
 */
function encodeStored(value) {
  if (['string', 'boolean'].includes(typeof value) || Number.isFinite(value)) return value;
  if (typeof value === 'bigint') return { bi: String(value) };
  if (value === null || typeof value !== 'object') return { v: String(value) };
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
  if (value instanceof Map) return { map: encodeStored([...value]) };
  if (value instanceof Set) return { set: encodeStored([...value]) };
  if (Array.isArray(value)) return { a: value.map(encodeStored) };

  const kind = Object.keys(TYPED_ARRAYS).find((name) => value instanceof TYPED_ARRAYS[name]);
  if (kind) {
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    return { ta: { b: toBase64(bytes), k: kind } };
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError('not storable');
  return { o: Object.entries(value).map(([k, v]) => ({ k, v: encodeStored(v) })) };
}

/**
 * @param {any} json
 * @returns {any}
 */
function decodeStored(json) {
  if (json === null || typeof json !== 'object') return json;
  if ('bi' in json) return BigInt(json.bi);
  if ('d' in json) return new Date(json.d);
  if ('ab' in json) return fromBase64(json.ab.b);
  if ('ta' in json) return new TYPED_ARRAYS[json.ta.k](fromBase64(json.ta.b));
  if ('map' in json) return new Map(decodeStored(json.map));
  if ('set' in json) return new Set(decodeStored(json.set));
  if ('a' in json) return json.a.map(decodeStored);
  if ('o' in json) {
    return Object.fromEntries(json.o.map((/** @type {any} */ { k, v }) => [k, decodeStored(v)]));
  }
  if (json.v === 'null') return null;
  return json.v === 'undefined' ? undefined : Number(json.v);
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
const resultOf = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {{ keyPath: string | string[] | null }} owner A store or an index. */
const keyPathOf = ({ keyPath }) =>
  Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };

/**
 * @param {IDBObjectStore} store
 * @returns {Promise<StoredStore>}
 */
async function readStore(store) {
  const indexes = [...store.indexNames].map((name) => {
    const index = store.index(name);
    return { name, unique: index.unique, multiEntry: index.multiEntry, ...keyPathOf(index) };
  });
  const [keys, values] = await Promise.all([
    resultOf(store.getAllKeys(null, MOST_RECORDS + 1)),
    resultOf(store.getAll(null, MOST_RECORDS + 1)),
  ]);
  if (keys.length > MOST_RECORDS) throw new RangeError('too many records');

  const records = values.flatMap((value, index) => {
    try {
      const key = store.keyPath === null ? { keyEncoded: encodeStored(keys[index]) } : {};
      return [{ ...key, valueEncoded: encodeStored(value) }];
    } catch {
      return [];
    }
  });
  const { name, autoIncrement } = store;
  return { name, autoIncrement, ...keyPathOf(store), indexes, records };
}

/**
 * Gives nothing for a database that is too large, or that can't be read.
 * @param {IDBDatabaseInfo} info
 * @returns {Promise<StoredDatabase[]>}
 */
async function readDatabase({ name = '' }) {
  const database = await resultOf(indexedDB.open(name));
  try {
    const read = (/** @type {string} */ store) =>
      readStore(database.transaction(store).objectStore(store));
    const stores = await Promise.all([...database.objectStoreNames].map(read));
    const fitsIn = JSON.stringify(stores).length <= LARGEST_DATABASE;
    return fitsIn ? [{ name, version: database.version, stores }] : [];
  } catch {
    return [];
  } finally {
    database.close();
  }
}

/** @param {StoredDatabase} saved */
async function fillDatabase({ name, version, stores }) {
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => {
    for (const { name, autoIncrement, keyPath, keyPathArray, indexes, records } of stores) {
      const options = { autoIncrement, keyPath: keyPathArray ?? keyPath };
      const store = opening.result.createObjectStore(name, options);
      for (const index of indexes) {
        store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
      }
      for (const { key, keyEncoded, value, valueEncoded } of records) {
        store.put(value ?? decodeStored(valueEncoded), key ?? decodeStored(keyEncoded));
      }
    }
  };
  (await resultOf(opening)).close();
}

/** Mirrors `SiteData` in Rust. */
async function readStorage() {
  const databases = await Promise.all((await indexedDB.databases()).map(readDatabase));
  return {
    local: Object.entries(localStorage),
    session: Object.entries(sessionStorage),
    databases: databases.flat(),
  };
}

/** @param {{ local: StoredItems, session: StoredItems, databases: StoredDatabase[] }} saved */
async function fillStorage({ local, session, databases }) {
  for (const [name, value] of local) localStorage.setItem(name, value);
  for (const [name, value] of session) sessionStorage.setItem(name, value);
  // A database that can't be made again costs at most a new sign-in.
  await Promise.allSettled(databases.map(fillDatabase));
}

function clearStorage() {
  localStorage.clear();
  sessionStorage.clear();
  // A tab's name outlasts its documents, and old pages keep data in it.
  window.name = '';
}
