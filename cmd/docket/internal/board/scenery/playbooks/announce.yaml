apiVersion: docket/v1
kind: Playbook
name: announce
version: 1.0.0
description: Word an announcement, in as many rounds as its reviewer wants.
shell: strict
logs: all

triggers:
  - { type: command, word: announce }

steps:
  - id: wording
    title: Agree on the words
    repeat:
      max: 5
      steps:
        # A script stands in for the model that would write this.
        - id: draft
          title: Draft
          run: |
            echo "round $ROUND: drafting from the ticket's title" >&2
            echo "Out now: $TITLE. $WISH"
          env:
            ROUND: "{{ round }}"
            TITLE: "{{ ticket.title }}"
            WISH: "{{ previous?.review?.output?.note ?? '' }}"
          access: read-only
        - id: review
          title: Review
          approval: { by: [releasers], show: "Announce this? {{ trim(steps.draft.output) }}" }

  - id: post
    title: Post it
    ticket: { comment: "{{ steps.draft.output }}" }
