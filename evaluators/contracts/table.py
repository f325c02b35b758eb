"""The contracts by their `type`. Apart from `__init__.py`, so that a host imports only its own."""

from evalstream.evaluators.contracts.agentv import CodeGrader, CodeJudge, Script
from evalstream.evaluators.contracts.langfuse import LangfuseEvaluator
from evalstream.evaluators.contracts.respan import Grader
from evalstream.evaluators.contracts.snorkel import DataFrameEvaluator
from evalstream.evaluators.contracts.typescript import TypeScriptEvaluator
from evalstream.evaluators.evaluator import Evaluator

CONTRACTS: dict[str, type[Evaluator]] = {
    "python": LangfuseEvaluator,
    "typescript": TypeScriptEvaluator,
    "grader": Grader,
    "dataframe": DataFrameEvaluator,
    "code_judge": CodeJudge,
    "code-judge": CodeJudge,
    "code-grader": CodeGrader,
    "code_grader": CodeGrader,
    "script": Script,
}
