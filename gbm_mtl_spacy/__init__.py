"""The entry point of `nlp.add_pipe("gbm_mtl")`.

spaCy imports it for every pipeline, whether or not that has the component, so it stands outside the main package.
"""

from typing import Any

from spacy.language import Language


@Language.factory(
    "gbm_mtl",
    default_config={"model": "included:reviews", "topics": None, "threshold": None, "device": None, "threads": None},
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str, topics: Any, threshold: float | None, device: str | None, threads: int | None
) -> Any:
    from .component import Component

    return Component(model, topics=topics, threshold=threshold, device=device, threads=threads)
