// One wording for each metric, and one way to write each kind of number, across the site.

// These are shares, shown as percentages.
const SHARES = new Map(
  Object.entries({
    exact: "Right plan",
    whole: "Right plan with every argument",
    accuracy: "Accuracy",
    node_f1: "Node-F1 (tools)",
    link_f1: "Link-F1 (edges)",
    micro_link_f1: "Link-F1, pooled over requests",
    edge_f1_given_calls: "Edge F1, given the right tools",
    literals: "Literal arguments right",
    binding_f1_given_calls: "Field-to-parameter F1, given the right tools",
    literals_given_calls: "Literal arguments right, given the right tools",
    right: "Right plan, with leeway in phrases",
    accepted: "In-scope requests accepted",
    refused: "Out-of-scope requests refused",
    refused_at_85_accepted: "Out-of-scope refused, at 85% of the rest accepted",
    foreign_refused: "Another catalogue's requests refused",
    precision: "Precision",
    confident_half: "Right in the more confident half",
    ece: "Calibration error (lower is better)",
    novelty_auroc: "Telling unfamiliar requests (AUROC)",
    agreement: "Plans that are the same in 8 bits as in torch",
    dev_accuracy: "Accuracy on the dev split",
    dev_exact: "Right plan on the dev split",
    success: "Workflows that succeed",
    late: "Workflows past their deadline",
    share_of_attempts: "Share of attempts",
    default_when_limited: "Trainings that chose PPO, with limits",
    default_when_unlimited: "Trainings that chose PPO, with no limits",
    clip_fraction: "Share of updates clipped",
    score: "Score",
    area: "Mean score along the front",
    cost_to_match: "Cost to match the best model, as a share of its cost",
    strong_share: "Queries sent to the strong model",
    pgr: "Share of the gap recovered",
    cpt_50: "Strong calls to recover half the gap",
    cpt_80: "Strong calls to recover 80% of the gap",
    local: "Requests planned locally",
    handed_over: "Test requests handed over",
    requests_right: "Requests right",
    wrong_writes: "Requests with a wrong write",
    ESR: "Calls that succeed (ESR)",
    MC: "Other records left alone (MC)",
    AUTR: "Autonomy (AUTR)",
  }),
);

// These are plain numbers, with their units. Any other metric is shown under its own name.
const QUANTITIES = new Map(
  Object.entries({
    epoch: "Epoch",
    loss: "Training loss",
    examples: "Training examples",
    tokens: "Tokens of pretraining",
    ten_tools_ms: "One plan, 10 tools (ms)",
    hundred_tools_ms: "One plan, 100 tools (ms)",
    large_over_hundred_tools: "10,000 tools ÷ 100 tools",
    first_plan_s: "From a new process to its first plan (s)",
    first_plan_mb: "Memory after a first plan (MB)",
    start_over_encoder: "A first plan ÷ loading the bare encoder",
    memory_over_encoder: "Memory after a first plan ÷ the bare encoder's",
    megabytes: "Size (MB)",
    train_s: "Training time (CPU s)",
    train_cpu_s: "Training time (CPU s)",
    plan_ms: "One plan, 260 tools (ms)",
    plan_large_catalogue_ms: "One plan, 10,000 tools (ms)",
    encoder_ms: "The bare encoder (ms)",
    packed_encoder_ms: "The encoder, packed (ms)",
    plan_over_encoder: "One plan ÷ the bare encoder",
    large_over_small_catalogue: "10,000 tools ÷ 260 tools",
    batch_requests_per_s: "Plans a second, in a batch",
    overhead_us: "Overhead a step (µs)",
    speed_over_langgraph: "Times as fast as LangGraph",
    time_over_critical_path: "Run time ÷ critical path",
    time_growth: "Time a step, large graph ÷ small",
    memory_growth: "Memory a step, large graph ÷ small",
    bytes_a_step: "Memory a step (bytes)",
    requests_a_second: "Requests a second",
    throughput_over_library: "Throughput ÷ the library's",
    overhead_s: "Overhead a trial (s)",
    speed_up: "Two workers' speed ÷ one's",
    export_call_s: "Export, as a call (s)",
    export_command_s: "Export, as a command (s)",
    exported_trials: "Trials exported",
    reward: "Reward",
    kl: "KL divergence (nats)",
    entropy: "Entropy (nats)",
    explained_variance: "Explained variance",
    cost_usd: "Cost ($ per 1,000)",
    latency_s: "Time (s)",
    latency_ms: "Latency (ms)",
    usd_per_1000: "Cost ($ per 1,000 queries)",
    apgr: "APGR",
    decision_ms: "One decision (ms)",
    first_decision_ms: "A run's first decision (ms)",
    streamed: "Requests seen",
    plan_s: "Time to plan (s)",
    T_WALL: "Time for a trial (s)",
    TOK_IN: "Tokens in, for a trial",
    TOK_OUT: "Tokens out, for a trial",
    "Q*": "Composite quality (Q*)",
    runs: "Logged runs",
    log_mb: "The log (MB)",
    parse_cpu_s: "Parsing the log (CPU s)",
    read_cpu_s: "Reading it in full (CPU s)",
    read_wall_s: "The same, on the clock (s)",
    outcomes: "Outcomes",
    damaged: "Damaged lines",
    load: "The machine's load average",
    peak_mb: "Peak memory (MB)",
    headlines_s: "Until the headline figures show (s)",
    first_chart_s: "Until the first chart is drawn (s)",
    first_sql_chart_s: "Until a chart from DuckDB is drawn (s)",
    menu_ms: "A menu's answer (ms)",
    sql_menu_ms: "A menu's answer, through DuckDB (ms)",
    slider_ms: "The slider's answer (ms)",
    tables_mb: "The tables (MB)",
    build_s: "Building the site (s)",
    build_cpu_s: "Building the site (CPU s)",
  }),
);

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
export const number = (value) => (Math.abs(value) < 1000 ? significant : whole).format(value);
export const percent = (value) => `${(100 * value).toFixed(1)}%`;
export const counted = (n, noun) => `${whole.format(n)} ${noun}${n === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const hasInterval = ({ low, high }) => low != null && low !== high;

const signed = (format) => (value) => {
  const size = format(Math.abs(value));
  return size === format(0) ? size : (value > 0 ? "+" : "−") + size;
};

/** How to name a metric, and to write its `values`, its axis's ticks, and a `change` in it. */
export function measure(metric, values = []) {
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  // Someone else's "accuracy" may run to 100, while a share of a gap or of a cost can pass 1 a little.
  if (SHARES.has(metric) && !(largest > 2)) {
    const change = signed((value) => (100 * value).toFixed(1));
    return { label: SHARES.get(metric), format: percent, ticks: "~%", change, share: true };
  }
  const own = words(metric.replace(/(?<!_per)_(s|ms|us|mb)$/, " ($1)"))
    .replace("(us)", "(µs)")
    .replace("(mb)", "(MB)");
  const format = metric === "cost_usd" ? (dollars) => number(1000 * dollars) : number;
  const decimals = Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(largest || 1))));
  const change = signed((value) => format(Number(value.toFixed(decimals))));
  return { label: QUANTITIES.get(metric) ?? own, format, ticks: format, change, share: false };
}
