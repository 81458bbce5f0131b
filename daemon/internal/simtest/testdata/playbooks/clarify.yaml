apiVersion: docket/v1
kind: Playbook
name: clarify
version: 1.0.0
description: Asks the ticket's own people, in plain words, and calls others if they are slow.
triggers:
  - { type: command, word: clarify }
escalateTo: ["{{ ticket.creator }}"]
steps:
  - id: detail
    ask: { question: What is meant?, plain: true, by: "{{ event.by }}", escalate: { after: 3m, to: [releasers] } }
  - id: thank
    ticket: { comment: "Thanks, {{ mention(event.by) }}: {{ markdown(steps.detail.output) }}" }
  - id: sign_off
    approval: { show: "Is that it?", by: "{{ ticket.creator }}", escalate: { after: 2m, to: [releasers] } }
