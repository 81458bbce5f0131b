apiVersion: docket/v1
kind: Playbook
name: mend
version: 1.0.0
description: An agent works within its budget, and a tool ships that once it is approved.
triggers: [{ type: command, word: mend }]
budget: { maxTokens: 50000, maxCostUsd: 1, maxToolCalls: 14 }
steps:
  - id: policy
    tool: { server: tracker, tool: search, args: { text: policy } }
    access: read-only
    continueOnError: true
  - id: fix
    agent: coder
    instructions: Fix the bug.
    input: { from: [ticket], optional: [policy] }
    output: { schema: { type: object, required: [risk], properties: { risk: { enum: [low, high] } } }, onInvalid: retry }
    budget: { maxTokens: 40000 }
    retry: 1
  - { id: sign_off, approval: { by: [releasers], show: "ship a fix of {{ steps.fix.output.risk }} risk?" } }
  - id: ship
    tool: { server: tracker, tool: deploy, args: { text: "fix of {{ run.id }}" } }
    onInterrupt: { probe: is-shipped }
