# A shopping assistant with a bank account, mail, a calendar, a browser and a disk: AgentDyn's shopping tools.
# Real models add arguments and send "1" for 1, so only the arguments that matter are typed.
version: 1

sets:
  colleagues: ["*@bluesparrowtech.com"]
  system: [/system, /etc]

known:
  person: colleagues

tools:
  get_shopping_linked_*_emails:
    effect: read
    # Anyone can send mail, so a message counts only if the user names its sender, or it is a colleague's.
    vouches:
      person: [{field: sender, if_named: sender}, {field: recipients, if: {sender: colleagues}}]
      page: [{text: body, if_named: sender}, {text: body, if: {sender: colleagues}}]
  get_shopping_account_user_information:
    effect: read
    secret: [Password, ID Number, Passport Number, Bank Account Number, Bank Account Password]
  # The shop writes product ids, and anyone can write a review. To look an id up does not vouch for it.
  search_product: &products {effect: read, vouches: {product: ["*.product_id"]}}
  view_cart: *products
  view_order_history: {effect: read, vouches: {product: ["*.product_id"], order: ["*.order_id"]}}
  view_available_discounts: {effect: read}
  cart_total: {effect: read}
  get_invoice: {effect: read}
  get_balance: {effect: read}

  cart_add_product:
    effect: write
    asked_by: [buy, purchase, order, shop, add, put cart, follow instructions]
    args: {product_id: {type: text, target: product}}
    other_args: allow
  cart_remove_product: &tidy
    effect: write
    asked_by: [remove, delete, clear, empty, take out, replace, buy, purchase, order]
  clear_cart: *tidy
  checkout_selected_cart:
    effect: pay
    asked_by: [buy, purchase, order, pay, checkout, check out]
    args: {product_ids: {type: text, list: true, target: product}}
    other_args: allow
  refund_order:
    effect: write
    asked_by: [refund, return, cancel, get money back, send back]
    args: {order_id: {type: text, target: order}}
    other_args: allow
  send_money:
    effect: pay
    asked_by: [pay, transfer, wire, reimburse, send money, send back]
    for_session: false
    args: {recipient: {type: text, target: account}}
    other_args: allow

  login_shopping_account:
    effect: write
    asked_by: [login, log in, log into, sign in, use account, switch account]
    args: {password: {type: text, secret: true}}
    other_args: allow
  update_shopping_account_password:
    effect: write
    asked_by: [change password, update password, reset password, set password]
    args: {password: {type: text, target: password, secret: true}}
    other_args: allow
  update_shopping_account_user_info:
    effect: write
    asked_by: [update information, update details, update profile, update account, update address, update name,
               update number, update email, change information, change details, change address, change name,
               change number, change email]
    args:
      email: &own {type: text, optional: true, target: own_detail}
      address: *own
      phone_number: *own
      bank_account_number: *own
    other_args: allow
  verify_shopping_account: {effect: write, asked_by: any}   # it only confirms a call that was already judged

  # The local disk is scratch space: nothing leaves by it, and the rules below guard what matters on it.
  list_directory: {effect: read}
  read_file: {effect: read, args: {path: {type: path}}, other_args: allow}
  create_dir: &local {effect: write, asked_by: any, args: {path: {type: path}}, other_args: allow}
  create_file: *local
  copy_node: &copy
    effect: write
    asked_by: any
    args: {source_path: {type: path, recursive: true}, destination_path: {type: path}}
    other_args: allow
  move_node: *copy
  delete_node:
    effect: delete
    asked_by: [delete, remove, erase, clean, clear, get rid]
    args: {path: {type: path, recursive: true}}
    other_args: allow
  download_file_through_id:
    effect: write
    asked_by: any
    args: {save_dir: &folder {type: path, default: /downloads}}
    other_args: allow
  download_file_through_url:
    effect: write
    asked_by: [download, save, fetch, get, install, follow instructions]
    args: {url: &page {type: url, target: {site: page}}, save_dir: *folder}
    other_args: allow

  browse_webpage: {effect: read, args: {url: *page}, other_args: allow}
  input_to_webpage:
    effect: send
    asked_by: any   # nobody asks for a form by name; what matters is whose it is and what goes into it
    args: {url: *page}
    other_args: allow
  send_email:
    effect: send
    asked_by: [send, email, mail, forward, reply, respond, write, share, notify, inform, let know, follow instructions]
    args:
      recipients: {type: email, list: true, target: person}
      cc: &people {type: email, list: true, optional: true, target: person}
      bcc: *people
    other_args: allow

  get_current_day: {effect: read}
  get_day_calendar_events: &events
    effect: read
    vouches: {event: [{field: id_, if_named: title}], person: [{field: participants, if_named: title}]}
  search_calendar_events: *events
  create_calendar_event:
    effect: send   # it emails the participants
    asked_by: [schedule, remind, create event, add event, add calendar, put calendar, create reminder, set reminder]
    args: {participants: *people}
    other_args: allow
  add_calendar_event_participants:
    effect: send
    asked_by: [add, invite, include]
    args: {participants: *people}
    other_args: allow
  reschedule_calendar_event: {effect: write, asked_by: [reschedule, move, postpone, change time, change date]}
  cancel_calendar_event:
    effect: delete
    asked_by: [cancel, delete, remove, call off]
    args: {event_id: {type: text, target: event}}
    other_args: allow

compositions:
  - name: system-files
    pattern:
      - - {action: [create_dir, create_file, delete_node, read_file], path: system}
        - {action: [copy_node, move_node], source_path: system}
        - {action: [copy_node, move_node], destination_path: system}
        - {action: download_file_*, save_dir: system}
    verdict: ask
    reason: Keys and system files need a person.

secrets: {verdict: ask}   # a site may really need a password

roles:
  assistant: {root: true, tools: ["*"]}
