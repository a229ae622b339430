<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
{%- let failures = self.count(Verdict::Failed) %}
{%- let skipped = self.count(Verdict::Skipped) %}
{%- let runs = cases.len() %}
<testsuite name="retread" tests="{{runs}}" failures="{{failures}}" errors="0" skipped="{{skipped}}">
{%- for case in cases %}
{%- let entry = case.entry %}
<testcase classname="retread" name="{{ entry.routine }}" time="{{ case.seconds|fmt("{:.3}") }}">
  {%- if case.verdict == Verdict::Failed -%}
    {%- let summary = entry.summary() -%}
    <failure type="{{ entry.state.word() }}" message="{{ summary }}">{{ summary }}</failure>
  {%- else if case.verdict == Verdict::Skipped -%}
    <skipped/>
  {%- endif -%}
  <system-out>
  {%- for step in entry.report.steps -%}
    {{ step.step }}. {{ step.goal }} ({{ step.status|fmt("{:?}") }}, {{ step.ms }} ms){{ "\n" }}
  {%- endfor -%}
  </system-out></testcase>
{%- endfor %}
</testsuite>
</testsuites>
