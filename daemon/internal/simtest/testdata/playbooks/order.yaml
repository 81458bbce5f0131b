apiVersion: docket/v1
kind: Playbook
name: order
version: 1.0.0
description: Takes arguments, and fails for good on some of them or when its budget is spent.
triggers:
  - { type: command, word: order, args: [what] }
input:
  schema: { type: object, required: [what], properties: { what: { type: string }, count: { type: integer, default: 1 } } }
budget: { maxSteps: 3 }
steps:
  - id: buy
    run: buy 1.0.0
  - id: count
    value: "{{ input.count }}"
    checks: [{ expr: output < 3 }]
