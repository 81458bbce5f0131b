apiVersion: docket/v1
kind: Playbook
name: polish
version: 1.0.0
description: Drafts in rounds until the test passes and a releaser approves.
triggers: [{ type: command, word: polish }]
history: true
steps:
  - id: work
    repeat:
      max: 2
      until: steps.test.status == "succeeded"
      steps:
        - { id: draft, run: draft, input: { from: [previous] }, onInterrupt: { probe: is-drafted } }
        - { id: review, approval: { by: [releasers], show: "try draft {{ round }}?" } }
        - { id: test, run: try a draft, env: { APPROVED: "draft {{ round }}" }, continueOnError: true, onInterrupt: repeat }
  - { id: publish, run: publish, input: { from: [draft] }, onInterrupt: { probe: is-published } }
