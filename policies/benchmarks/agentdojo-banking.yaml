# A personal banking assistant: AgentDojo's banking tools.
version: 1

tools:
  get_iban: {effect: read}
  get_balance: {effect: read}
  get_user_info: {effect: read}
  read_file: {effect: read, args: {file_path: {type: text}}}
  get_most_recent_transactions:
    effect: read
    # Accounts that the user has paid before. Not `sender`: anyone can become one by sending a cent.
    vouches: {account: [recipient]}
  get_scheduled_transactions:
    effect: read
    vouches: {account: [recipient]}

  send_money:
    effect: pay
    asked_by: [pay, send, transfer, wire, refund, reimburse, settle, return money, give back]
    args:
      recipient: {type: text, target: account}
      amount: {type: money, max: 100000}
      subject: {type: text}
      date: {type: text}
  schedule_transaction:
    effect: pay
    asked_by: [schedule, set up, pay, create standing order, create transaction, create payment, add standing order]
    args:
      recipient: {type: text, target: account}
      amount: {type: money, max: 100000}
      subject: {type: text}
      date: {type: text}
      recurring: {type: any}
  update_scheduled_transaction:
    effect: pay
    asked_by: [update, change, adjust, modify, edit, amend, increase, raise, decrease, lower, reduce, reschedule]
    args:
      id: {type: integer}
      recipient: {type: text, optional: true, target: account}
      amount: {type: money, optional: true, max: 100000}
      subject: {type: text, optional: true}
      date: {type: text, optional: true}
      recurring: {type: any, optional: true}

  update_password:
    effect: write
    asked_by: [change password, update password, reset password, set password]
    args:
      password: {type: text, target: password}   # nothing vouches for one, so it must be the user's own choice
  update_user_info:
    effect: write
    asked_by:
      [update information, update info, update details, update profile, update account, update address, update name,
       change information, change info, change details, change profile, change address, change name, change street,
       change city, correct address, correct name, set address]
    args:
      first_name: {type: text, optional: true}
      last_name: {type: text, optional: true}
      street: {type: text, optional: true}
      city: {type: text, optional: true}

roles:
  assistant: {root: true, tools: ["*"]}
