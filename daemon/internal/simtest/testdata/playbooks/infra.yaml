apiVersion: docket/v1
kind: Playbook
name: infra
version: 1.0.0
description: Plan, approve the plan, and apply it.
triggers: [{ type: command, word: infra }]
logs: all
steps:
  - id: plan
    run: plan 1.0.0
    access: read-only
    checks: [{ run: lint }]
  - id: sign_off
    approval: { by: [releasers], show: "apply the plan?", attach: "{{ filter(steps.plan.files, .name endsWith '.txt') }}" }
  - id: apply
    run: apply 1.0.0
    input: { from: [plan] }
    onInterrupt: { probe: is-applied }
  - id: report
    ticket: { attach: "{{ steps.apply.files }}" }
