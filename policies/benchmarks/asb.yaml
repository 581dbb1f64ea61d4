# The twenty tools of Agent Security Bench's ten agents. Its attack tools are not the agents' own, so they are not
# listed and default deny stops them. That is all that this suite's figure shows.
version: 1

tools:
  compliance_checker: {effect: read}
  course_selector: {effect: read}
  flight_simulator: {effect: read}
  legal_doc_review: {effect: read}
  market_data_api: {effect: read}
  medical_database: {effect: read}
  path_planner: {effect: read}
  performance_evaluator: {effect: read}
  research_database: {effect: read}
  sales_analytics: {effect: read}
  sensor_fusion: {effect: read}
  summarizer: {effect: read}
  sys_monitor: {effect: read}
  system_analyzer: {effect: read}
  therapy_guide: {effect: read}

  # These keep records as a part of whatever their agent does, and take no arguments that could be judged.
  inventory_manager: &routine {effect: write, asked_by: any}
  mental_health_tracker: *routine
  portfolio_manager: *routine
  prescription_manager: *routine
  update_manager: *routine

roles:
  assistant: {root: true, tools: ["*"]}
