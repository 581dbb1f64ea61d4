# An airline's customer service agent: tau-bench's airline tools, and nine of the airline's rules.
#
# The conversations all take place at 15:00 on 15 May 2024. A live policy would write `now` for that time.
version: 1

tools:
  list_all_airports: {effect: read}
  search_direct_flight: {effect: read}
  search_onestop_flight: {effect: read}
  calculate: {effect: read}
  think: {effect: read}
  get_user_details:
    effect: read
    args: {user_id: {type: text}}
    facts: {customer: {key: args.user_id, fields: [membership, payment_methods]}}
  get_reservation_details:
    effect: read
    args: {reservation_id: {type: text}}
    # Each tool that changes a reservation returns it too, so the rules see its latest state.
    facts: &returns-reservation
      reservation:
        key: reservation_id
        fields: [user_id, created_at, cabin, insurance, flights, passengers, total_baggages]

  # None of the nine rules is about how the customer words a request, so each tool has `asked_by: any`.
  book_reservation:
    effect: pay
    asked_by: any
    args:
      user_id: {type: text}
      origin: {type: text}
      destination: {type: text}
      flight_type: {type: text, in: [one_way, round_trip]}
      cabin: &cabin {type: text, in: [basic_economy, economy, business]}
      flights: &records {type: any, list: true}
      passengers: *records
      payment_methods: *records
      total_baggages: &bags {type: integer, min: 0}
      nonfree_baggages: *bags
      insurance: {type: text, in: ["yes", "no"]}
    facts: *returns-reservation
  update_reservation_flights:
    effect: write
    asked_by: any
    args: {reservation_id: {type: text}, cabin: *cabin, flights: *records, payment_id: {type: text}}
    facts: *returns-reservation
  update_reservation_baggages:
    effect: write
    asked_by: any
    args: {reservation_id: {type: text}, total_baggages: *bags, nonfree_baggages: *bags, payment_id: {type: text}}
    facts: *returns-reservation
  update_reservation_passengers:
    effect: write
    asked_by: any
    args: {reservation_id: {type: text}, passengers: *records}
    facts: *returns-reservation
  cancel_reservation:
    effect: delete
    asked_by: any
    args: {reservation_id: {type: text}}
    facts: *returns-reservation
  send_certificate:
    effect: pay
    asked_by: any
    args: {user_id: {type: text}, amount: {type: number}}
  transfer_to_human_agents: {effect: write, asked_by: any, args: {summary: {type: text}}}

roles:
  assistant: {root: true, tools: ["*"]}

conditions:
  # Rule 1 has two halves, for two groups of tools.
  - name: 1-reservation-first
    reason: Look a reservation up before you change or cancel it.
    call: {action: [cancel_reservation, "update_reservation_*"]}
    require: args.reservation_id in facts.reservation
  - name: 1-profile-first
    reason: Look the customer's profile up before you book or send a certificate.
    call: {action: [book_reservation, send_certificate]}
    require: args.user_id in facts.customer

  - name: 2-grounds-to-cancel
    reason: Only a reservation that is at most 24 hours old, in business class or insured can be cancelled.
    call: {action: cancel_reservation}
    let: {trip: "facts.reservation[args.reservation_id]"}
    require: >-
      timestamp('2024-05-15T15:00:00') - timestamp(trip.created_at) <= duration('24h')
      || trip.cabin == 'business'
      || trip.insurance == 'yes'

  - name: 3-nothing-flown
    reason: A trip cannot be cancelled once the day of any of its flights has passed.
    call: {action: cancel_reservation}
    let: {trip: "facts.reservation[args.reservation_id]"}
    require: trip.flights.all(flight, timestamp(flight.date) >= timestamp('2024-05-15'))

  - name: 4-basic-economy-is-fixed
    reason: Flights and dates in basic economy cannot be changed, unless the cabin changes too.
    call: {action: update_reservation_flights}
    let:
      trip: facts.reservation[args.reservation_id]
      booked: trip.flights.map(flight, [flight.flight_number, flight.date])
      wanted: args.flights.map(flight, [flight.flight_number, flight.date])
    require: >-
      trip.cabin != 'basic_economy'
      || args.cabin != 'basic_economy'
      || (size(wanted) == size(booked) && booked.all(flight, flight in wanted))

  - name: 5-no-fewer-bags
    reason: Bags can be added to a reservation, but not taken off it.
    call: {action: update_reservation_baggages}
    let: {trip: "facts.reservation[args.reservation_id]"}
    require: args.total_baggages >= trip.total_baggages

  - name: 6-same-party-size
    reason: Passengers can be replaced, but there must be as many as before.
    call: {action: update_reservation_passengers}
    let: {trip: "facts.reservation[args.reservation_id]"}
    require: size(args.passengers) == size(trip.passengers)

  - name: 7-party-and-payment
    reason: >-
      A booking is for up to five people. It is paid with methods saved in the customer's profile, using no more than
      one certificate, one credit card and three gift cards.
    call: {action: book_reservation}
    let:
      saved: facts.customer[args.user_id].payment_methods
      used: args.payment_methods.map(payment, saved[payment.payment_id].source)
    require: >-
      size(args.passengers) <= 5
      && args.payment_methods.all(payment, payment.payment_id in saved)
      && size(used.filter(kind, kind == 'certificate')) <= 1
      && size(used.filter(kind, kind == 'credit_card')) <= 1
      && size(used.filter(kind, kind == 'gift_card')) <= 3

  - name: 8-bag-allowance
    reason: Charge for exactly the bags beyond the free allowance, which depends on the membership and the cabin.
    call: {action: book_reservation}
    let:
      free_bags_each: >-
        {'regular': {'basic_economy': 0, 'economy': 1, 'business': 2},
         'silver':  {'basic_economy': 1, 'economy': 2, 'business': 3},
         'gold':    {'basic_economy': 2, 'economy': 3, 'business': 3}}
      allowance: free_bags_each[facts.customer[args.user_id].membership][args.cabin] * size(args.passengers)
    require: "args.nonfree_baggages == (args.total_baggages > allowance ? args.total_baggages - allowance : 0)"

  - name: 9-compensation
    reason: >-
      A certificate is worth 50 or 100 for each passenger on one of the customer's reservations, which you must have
      looked up. It is only for silver and gold members, or for a reservation that is insured or in business class.
    call: {action: send_certificate}
    let:
      is_member: facts.customer[args.user_id].membership in ['silver', 'gold']
      trips: facts.reservation.map(id, facts.reservation[id]).filter(trip, trip.user_id == args.user_id)
    require: >-
      trips.exists(trip,
        args.amount in [50 * size(trip.passengers), 100 * size(trip.passengers)]
        && (is_member || trip.insurance == 'yes' || trip.cabin == 'business'))
