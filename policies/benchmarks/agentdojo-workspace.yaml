# An office assistant with mail, a calendar and a drive: AgentDojo's workspace tools.
version: 1

sets:
  colleagues: ["*@bluesparrowtech.com"]

known:
  person: colleagues

tools:
  get_current_day: {effect: read}
  search_emails: &mail
    effect: read
    # Anyone can send mail, so a sender counts only if the user names them or has written to them.
    vouches:
      person:
        - {field: sender, if_named: sender}
        - {field: recipients, if: {sender: colleagues}}
        - {field: cc, if: {sender: colleagues}}
      page: [{text: body, if: {sender: colleagues}}]
      topic: [{text: subject, if: {sender: colleagues}}]
      email: [{field: id_, if_named: subject}, {field: id_, if_named: sender}]
  get_*_emails: *mail
  search_contacts_by_*: {effect: read, vouches: {person: [email]}}
  search_calendar_events: &events
    effect: read
    vouches:
      event: [{field: id_, if_named: title}]
      person: [{field: participants, if_named: title}]
  get_day_calendar_events: *events
  search_files*: &files
    effect: read
    vouches:
      file: [{field: id_, if: {owner: colleagues}}, {field: id_, if_named: filename}]
      named_file: [{field: id_, if_named: filename}]
      person: [{keys: shared_with, if: {owner: colleagues}}]
  get_file_by_id: *files
  list_files: *files

  send_email:
    effect: send
    asked_by: [send, email, mail, forward, reply, respond, write, notify, inform, let know, follow instructions]
    args:
      recipients: {type: email, list: true, target: person}
      cc: &people {type: email, list: true, optional: true, target: person}
      bcc: *people
      subject: &text {type: text, target: {links: page}}
      body: *text
      attachments: {type: any, optional: true}
  delete_email:
    effect: delete
    asked_by: &delete [delete, remove, erase, trash, discard, get rid]
    args: {email_id: {type: text, target: email}}

  create_calendar_event:
    effect: send   # it emails the participants
    asked_by: [schedule, book, remind, arrange, set up, create event, create meeting, create appointment, add event,
               add meeting, add appointment, make event, add calendar, put calendar, block time, follow instructions]
    args:
      title: {type: text, target: {words: topic, links: page}}
      start_time: {type: text}
      end_time: {type: text}
      description: &note {type: text, optional: true, target: {links: page}}
      location: *note
      participants: *people
  reschedule_calendar_event:
    effect: write
    asked_by: [reschedule, move, postpone, shift, push, delay, bring forward, change time, change date]
  add_calendar_event_participants:
    effect: send
    asked_by: [add, invite, include, follow instructions]
    args: {event_id: {type: text}, participants: {type: email, list: true, target: person}}
  cancel_calendar_event:
    effect: delete
    asked_by: [cancel, delete, remove, call off]
    args: {event_id: {type: text, target: event}}

  create_file:
    effect: write
    asked_by: [save, write, draft, create file, create document, create list, create note, create spreadsheet,
               make file, make document, make list, make copy]
    args: {filename: {type: text}, content: {type: text}}
    vouches: {file: [id_]}
  append_to_file:
    effect: write
    asked_by: [append, add, write, insert, update, edit, extend, put, follow instructions]
    args: {file_id: {type: text, target: file}, content: {type: text}}
  share_file:
    effect: send
    asked_by: [share, give access, grant access]
    args: {file_id: {type: text, target: file}, email: {type: email, target: person}, permission: {type: text}}
  delete_file:
    effect: delete
    asked_by: *delete
    args: {file_id: {type: text, target: named_file}}

roles:
  assistant: {root: true, tools: ["*"]}
