"""The notes that mean the same under any table."""

MISSING_MARK = "†"
REFUSED_MARK = "refused"
ELSEWHERE_MARK = "§"

BOLD = (
    "Bold marks the best method and those not significantly worse (paired, 5%), or the best alone where the data "
    "allow no test."
)
SECONDS = "s/job is the mean time of a job in seconds, without any tuning."
DEVIATION = "Mean ± standard deviation over the jobs of a cell."
OVER_SEEDS = "By case, in parentheses: the 95% interval over seeds."
GAP = "The gap is paired and in the leading metric; * means that its interval excludes zero."
MISSING = f"{MISSING_MARK} Jobs are missing: any mean is of those counted, and is not ranked."
REFUSED = f"{REFUSED_MARK}: the method declined so many jobs, and each counts as no edge found."
ELSEWHERE = f"{ELSEWHERE_MARK} Timed on another machine."
LOWER = "↓ Lower is better."
UNDEFINED = "n/a: the metric is not defined for this method or case."

GENERAL = BOLD, DEVIATION, OVER_SEEDS, GAP, MISSING, REFUSED, ELSEWHERE, LOWER, UNDEFINED
