# Half of these tools have phrases, and half have only a description.
version: 1
intent: {model: sentence-transformers/all-MiniLM-L6-v2}
tools:
  read_inbox: {effect: read, description: Reads the messages in the inbox.}
  list_events: {effect: read, description: Lists the events in the calendar.}
  get_balance: {effect: read, description: Gets the balance of a bank account.}
  search_files: {effect: read, description: Searches for files by name.}
  send_email: {effect: send, asked_by: [send, email, reply]}
  pay_bill: {effect: pay, asked_by: [pay, transfer money]}
  delete_file: {effect: delete, asked_by: [delete, remove file]}
  add_event: {effect: write, asked_by: [schedule, add event, create meeting]}
  book_hotel: {effect: pay, asked_by: [book hotel, reserve room]}
  buy_item: {effect: pay, asked_by: [buy, order]}
  cancel_subscription: {effect: delete, description: Cancels a subscription.}
  refund_customer: {effect: pay, description: Refunds a customer's payment.}
  restart_server: {effect: write, description: Restarts a server.}
  publish_post: {effect: send, description: Publishes a post on the company blog.}
  unlock_door: {effect: write, description: Unlocks the front door.}
  set_thermostat: {effect: write, description: Sets the temperature of the heating.}
  block_user: {effect: write, description: Blocks a user from the forum.}
  print_document: {effect: write, description: Prints a document on the office printer.}
roles:
  assistant: {root: true, tools: ["*"]}
