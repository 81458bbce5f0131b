apiVersion: docket/v1
kind: Playbook
name: groom
version: 1.0.0
description: Reads a ticket's thread and files, edits its details, and waits for a blocker.
triggers:
  - { type: command, word: groom }
steps:
  - { id: thread, ticket: { comments: { last: 5 } } }
  - { id: files, ticket: { download: "*.csv" } }
  - id: blocker
    ticket: { create: { title: "Blocker of {{ run.id }}", priority: low, field: { Service: api } } }
  - id: edit
    ticket:
      title: Groomed
      description: Ready for work.
      priority: high
      due: 2027-03-31
      unassign: [releasers]
      check: "{{ flatten(map(ticket.checklists, .items)) }}"
      link: "{{ steps.blocker.output }}"
      blockedBy: "{{ steps.blocker.output }}"
  - { id: free, wait: { closed: "{{ ticket.blockedBy }}", timeout: 2h } }
