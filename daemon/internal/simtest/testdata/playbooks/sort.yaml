apiVersion: docket/v1
kind: Playbook
name: sort
version: 1.0.0
description: Would sort a ticket, ask, and close it, were it not in shadow.
mode: shadow
triggers:
  - { type: command, word: sort }
  - { type: created, lists: [Bugs] }
  - { type: updated, tag: urgent }
lock: production
escalateTo: [releasers]
progress: append
steps:
  - { id: weigh, run: weigh 1.0.0, access: read-only, retry: 1 }
  - { id: said, ticket: { comments: { last: 5 } } }
  - { id: label, ticket: { tag: sorted, priority: high, comment: Sorted. } }
  - { id: sure, approval: Close it? }
  - { id: shelve, run: shelve 1.0.0 }
  - { id: recount, run: recount 1.0.0, access: read-only }
  - { id: close, ticket: { close: true } }
onFailure:
  undoes: false
  steps: [{ id: flag, ticket: { tag: unsorted } }]
