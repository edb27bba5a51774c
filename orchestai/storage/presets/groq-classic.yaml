# Groq retired both Llama models for most accounts in August 2026. The `groq` preset does without them.
workers:
  gpt-oss-20b: {llm: groq/openai/gpt-oss-20b, usd_per_million: {input: 0.075, output: 0.30}}
  llama-70b: {llm: groq/llama-3.3-70b-versatile, usd_per_million: {input: 0.59, output: 0.79}}
  llama-8b: {llm: groq/llama-3.1-8b-instant, usd_per_million: {input: 0.05, output: 0.08}}
task_types:
  conversation: gpt-oss-20b
  spec: llama-70b
  extraction: llama-8b
  classification: llama-8b
