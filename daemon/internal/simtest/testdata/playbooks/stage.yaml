apiVersion: docket/v1
kind: Playbook
name: stage
version: 2.0.0
description: Deploys to one zone, and looks until that is healthy.
input:
  schema: { type: object, required: [zone], properties: { zone: { type: string } } }
env: { ZONE: "{{ input.zone }}" }
steps:
  - { id: push, run: push to a zone, onInterrupt: { probe: is-pushed } }
  - { id: healthy, wait: { run: is-healthy, every: 20s, timeout: 4m } }
  - { id: routed, wait: { http: "https://lb.example.test/{{ input.zone }}", every: 10s, timeout: 4m } }
  - { id: warm, run: warm a zone, onInterrupt: repeat }
output: { name: "{{ input.zone }}" }
