# Needs `ollama` on the PATH. A 360M model is a weak opponent: this shows cost and mechanics, not how a frontier model
# would do. head_to_head_hosted.yaml repeats it with a hosted one. The limit is wall time, so use an idle machine.
name: head_to_head
revision: 2
cpus: 2
data: [../../notebooks/head_to_head/records]
baseline: orchestai
metrics: [requests_right, wrong_writes, Q*, T_WALL]
stopping: {min_seeds: 5, max_seeds: 5, absolute: 0.05}
stages:
  planner:
    notebook: ../../notebooks/head_to_head/train.ipynb
    parameters: {examples: null, wording: test, config: {planner: {epochs: 8, augment_to: 2000, unfamiliar_share: 0}}}
    seeds: 1
    cpus: 1
  learned:
    notebook: ../../notebooks/head_to_head/head_to_head.ipynb
    parameters: {method: orchestai, adapter: orchestai, limits: {timeout_s: 60}}
    needs: &planner
      planners: {stage: planner, seeds: all, file: planner}
  with_llm:
    notebook: ../../notebooks/head_to_head/head_to_head.ipynb
    parameters:
      llm: {model: HuggingFaceTB/SmolLM2-360M-Instruct, parameters: {temperature: 0, max_tokens: 256}}
      limits: {timeout_s: 60}
    list:
      - {method: orchestai hybrid, adapter: orchestai hybrid}
      - {method: llm planner, adapter: llm planner}
      - {method: langgraph react, adapter: "langgraph_react:ReAct"}
    modules: [../../notebooks/head_to_head/langgraph_react.py]
    needs: *planner
