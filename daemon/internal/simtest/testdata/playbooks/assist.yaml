apiVersion: docket/v1
kind: Playbook
name: assist
version: 1.0.0
description: One model looks and another acts, with grants and budgets that they run into.
triggers: [{ type: command, word: assist }]
budget: { maxTokens: 9000, maxCostUsd: 0.08, maxToolCalls: 8, maxSteps: 30 }
steps:
  - id: assess
    model: { provider: lab, name: small, maxTokens: 300 }
    access: read-only
    instructions: Rate the risk.
    input: { from: [ticket] }
    tools: [{ server: tracker, tool: "*", allowAdditionalArgs: true }]
    output: { schema: { type: object, required: [risk], properties: { risk: { enum: [low, high] } } }, onInvalid: retry }
    budget: { maxTokens: 3000 }
    continueOnError: true
  - id: act
    model: { provider: lab, name: small, maxTokens: 600 }
    instructions: Do what the ticket needs.
    input: { from: [ticket] }
    retry: 1
    tools:
      - { server: tracker, tool: search, allowAdditionalArgs: true }
      - { server: tracker, tool: label, args: { text: { pattern: '^area-\d+$' } }, maxCallsPerRun: 1 }
      - server: tracker
        tool: deploy
        args: { text: { pattern: '^staging-' } }
        approval: required
        by: [releasers]
        onReject: continue
      - { server: tickets, tool: add_comment }
  - id: file
    tool: { server: tracker, tool: label, args: { text: "done by {{ run.id }}" } }
