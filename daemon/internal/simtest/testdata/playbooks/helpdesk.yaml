apiVersion: docket/v1
kind: Playbook
name: helpdesk
version: 1.0.0
description: Talks with whoever is in the chat, without a prefix or a card.
triggers:
  - { type: chat, word: hilfe, args: [problem...], bare: true, card: false, allow: [chat], list: Releases }
input:
  schema: { type: object, properties: { problem: { type: string } } }
steps:
  - id: detail
    ask: { question: "Seit wann: {{ input.problem }}?", plain: true, by: "{{ event.by }}" }
  - id: soak
    wait: 2m
  - id: thread
    ticket: { comments: {} }
  - id: tell
    chat: "{{ mention(event.by) }} notiert: {{ join(map(steps.thread.output, .by.name + ' – ' + .text), ' / ') }}"
