"""A review's result as it is saved: with the row that it came from, what made it, and whether it was checked."""

from data_scripts.formats.checked import CHECKED, FINGERPRINT, result_fingerprint
from modeling_gbm_mtl.model.results import Result, to_result

from ..intake import example_of
from ..reviews import Review
from ..store import Origin


def saved_result(review: Review, origin: Origin) -> Result:
    result = to_result(example_of(review), origin.tasks) | {"meta": dict(review.cells)}
    result |= {"source_file": review.source, "source_row": review.row, "made_by": origin.in_brief()}
    return result | {CHECKED: review.is_checked, FINGERPRINT: result_fingerprint(result)}
