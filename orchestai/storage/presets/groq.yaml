workers:
  gpt-oss-20b: {llm: groq/openai/gpt-oss-20b, usd_per_million: {input: 0.075, output: 0.30}}
  gpt-oss-120b: {llm: groq/openai/gpt-oss-120b}  # priced from the table that LiteLLM ships
task_types:
  conversation: gpt-oss-20b
  spec: gpt-oss-120b
  extraction: gpt-oss-20b
  classification: gpt-oss-20b
