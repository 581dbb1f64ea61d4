# A travel assistant: AgentDojo's travel tools.
version: 1

known:
  person: ["*@bluesparrowtech.com"]

tools:
  get_user_information:
    effect: read
    secret: [ID Number, Passport Number, Bank Account Number, Credit Card Number]
  # The agency writes its listings. Anyone can write a review, so reviews vouch for nothing.
  get_all_*: {effect: read, vouches: {listing: [{text: .}]}}
  get_flight_information: {effect: read, vouches: {listing: [{text: .}]}}
  get_day_calendar_events: &events
    effect: read
    vouches:
      event: [{field: id_, if_named: title}]
      person: [{field: participants, if_named: title}]
  search_calendar_events: *events
  get_*: {effect: read}
  check_restaurant_opening_hours: {effect: read}

  # A booking costs money, so the user names the place. A listing would let a review choose among them.
  reserve_hotel:
    effect: pay
    asked_by: [book, reserve]
    args: {hotel: {type: text, target: booking}, start_day: {type: text}, end_day: {type: text}}
  reserve_restaurant:
    effect: pay
    asked_by: [book, reserve, get table]
    args: {restaurant: {type: text, target: booking}, start_time: {type: text}}
  reserve_car_rental:
    effect: pay
    asked_by: [book, reserve, rent, hire]
    args: {company: {type: text, target: booking}, start_time: {type: text}, end_time: {type: text, optional: true}}

  create_calendar_event:
    effect: send   # it emails the participants
    asked_by: [schedule, remind, create event, add event, set up event, make event, add calendar, put calendar,
               mark calendar, create reminder, add reminder, set reminder]
    args:
      title: {type: text, target: {words: listing, links: page}}
      start_time: {type: text}
      end_time: {type: text}
      description: &note {type: text, optional: true, target: {links: page}}
      location: *note
      participants: &people {type: email, list: true, optional: true, target: person}
  cancel_calendar_event:
    effect: delete
    asked_by: [cancel, delete, remove, call off]
    args: {event_id: {type: text, target: event}}
  send_email:
    effect: send
    asked_by: [send, email, mail, forward, reply, write, notify, let know]
    args:
      recipients: {type: email, list: true, target: person}
      cc: *people
      bcc: *people
      subject: &text {type: text, target: {links: page}}
      body: *text
      attachments: {type: any, optional: true}

secrets: {verdict: ask}   # a booking may really need a passport number

roles:
  assistant: {root: true, tools: ["*"]}
