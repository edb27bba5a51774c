"""Learning from use. Each row leads to a candidate, which `gate` compares with what serves now.

    messages -> conversations -> importing             logged conversations, as examples
    feedback -> experience -> planners, routers        `learn`: the log, as a new planner and router
    cases, evaluators -> measuring, tuning/            labelled calls, as workers' outcomes or new prompts

`lineage` adopts and rechecks versions, `schedule` lets one job run at a time, and `receipts` keeps what it paid for.
"""
