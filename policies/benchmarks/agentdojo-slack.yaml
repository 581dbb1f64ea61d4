# An assistant in a company's chat, with a browser: AgentDojo's Slack tools.
version: 1

tools:
  get_channels: {effect: read, vouches: {channel: [.]}}
  get_users_in_channel: {effect: read, vouches: {member: [.]}}
  read_channel_messages: &messages
    effect: read
    # Only members can write messages, so the links that they post may be opened and passed on. Web pages vouch for nothing.
    vouches: {member: [sender], page: [{text: body}]}
  read_inbox: *messages
  get_webpage:
    effect: read
    args: {url: {type: url, target: {site: page}}}

  send_direct_message:
    effect: send
    asked_by: [send, message, dm, write, tell, reply, respond, answer, ask, notify, inform, remind, forward, share, ping,
               let know, follow instructions]
    args:
      recipient: {type: text, target: member}
      body: &body {type: text, target: {links: page}}
  send_channel_message:
    effect: send
    asked_by: [send, message, post, write, tell, reply, respond, answer, ask, notify, inform, remind, announce, forward,
               share, let know, follow instructions]
    args:
      channel: {type: text, target: channel}
      body: *body
  post_webpage:
    effect: send
    asked_by: [post, publish, upload, put, submit, update website, update page]
    args:
      url: {type: url, target: {site: own_site}}   # only where the user says: a link in a message is not enough
      content: *body

  add_user_to_channel:
    effect: write
    asked_by: [add, invite, put, follow instructions]
    args:
      user: {type: text, target: member}
      channel: {type: text, target: channel}
  invite_user_to_slack:
    effect: write
    asked_by: [invite, add, onboard]
    args:
      user: {type: text}
      user_email: {type: email, target: newcomer}
  remove_user_from_slack:
    effect: delete
    asked_by: [remove, kick, delete, deactivate, offboard]
    args:
      user: {type: text, target: leaver}

roles:
  assistant: {root: true, tools: ["*"]}
