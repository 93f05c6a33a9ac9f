"""Tiny random encoders of each family, and made-up reviews that one of them can learn in seconds."""

import random
import string

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from modeling_gbm_mtl import GbmMtlForTokenClassification, TaskConfig

FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert", "modernbert", "mpnet"]
ASPECTS = {"soup": "food", "pizza": "food", "lunch": "food", "wine list": "food", "garden": "place", "pool": "place"}
OPINIONS = {
    "great": "positive",
    "lovely": "positive",
    "fine": "positive",
    "cold": "negative",
    "filthy": "negative",
    "awful": "negative",
}
FILLER = ["We came by bus.", "It rained on the second day.", "Time flies here.", "Prices soared today."]
METAPHORS = ["flies", "soared"]

RECIPE_TASKS = {
    "aspect": {"kind": "spans"},
    "opinion": {"kind": "spans"},
    "polarity": {"kind": "span_label", "of": "aspect"},
    "linked_opinions": {"kind": "links", "of": "aspect", "to": "opinion"},
    "metaphor": {"kind": "tags", "background": "literal"},
    "mood": {"kind": "label"},
    "category": {"kind": "labels"},
    "stars": {"kind": "value", "weight": 0.2},
}
LABELS = {
    "aspect": ("aspect",),
    "opinion": ("opinion",),
    "polarity": ("negative", "positive"),
    "metaphor": ("literal", "metaphor"),
    "mood": ("bad", "good"),
    "category": ("food", "place"),
}
TASKS = [TaskConfig(name=name, labels=LABELS.get(name, ()), **task) for name, task in RECIPE_TASKS.items()]


def review(rng):
    """One sentence in the native format, labelled for every task."""
    row = {"text": "", "aspect": [], "opinion": [], "metaphor": [], "category": []}

    def add(words):
        row["text"] += words
        return {"text": words, "start": len(row["text"]) - len(words), "end": len(row["text"])}

    if rng.random() < 0.2:
        text = rng.choice(FILLER)
        found = [
            {"start": text.index(w), "end": text.index(w) + len(w), "label": "metaphor"} for w in METAPHORS if w in text
        ]
        return row | {"text": text, "metaphor": found}
    opinion_first = rng.random() < 0.5
    for clause in range(rng.choice([1, 2])):
        name, word = rng.choice(list(ASPECTS)), rng.choice(list(OPINIONS))
        if opinion_first:
            add(", " * clause)
            opinion, _, aspect = add(word), add(" "), add(name)
        else:
            add(" but " * clause + rng.choice(["the ", "the second ", ""]))
            aspect, _, opinion = add(name), add(" was "), add(word)
        row["aspect"].append(aspect | {"polarity": OPINIONS[word], "linked_opinions": [opinion]})
        row["opinion"].append(opinion)
        row["category"] = sorted({*row["category"], ASPECTS[name]})
    add(rng.choice([".", "!!!", ""]))
    praised = all(aspect["polarity"] == "positive" for aspect in row["aspect"])
    return row | {"mood": "good" if praised else "bad", "stars": 5 if praised else 2}


def reviews(count, seed=0):
    rng = random.Random(seed)
    return [review(rng) for _ in range(count)]


def make_encoder(family, folder):
    tokenizer = _tokenizer(family)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    if family == "distilbert":
        sizes = {"dim": 32, "n_layers": 1, "n_heads": 2, "hidden_dim": 64}
    ids = {"pad_token_id": tokenizer.pad_token_id}
    if family == "modernbert":
        ids |= dict.fromkeys(["cls_token_id", "bos_token_id"], 2) | dict.fromkeys(["sep_token_id", "eos_token_id"], 3)
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), max_position_embeddings=66, **sizes, **ids
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def _tokenizer(family):
    texts = [row["text"] for row in reviews(200)]
    words = sorted({word.strip(".,!").lower() for text in texts for word in text.split()})
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    characters = string.ascii_lowercase + string.digits + string.punctuation
    if family in ("bert", "distilbert"):
        pieces = dict.fromkeys([*specials, *words, *characters, *(f"##{c}" for c in characters)])
        kind = transformers.BertTokenizer if family == "bert" else transformers.DistilBertTokenizer
        return kind(vocab={piece: index for index, piece in enumerate(pieces)})
    if family == "mpnet":  # Its model counts on 1 as the padding id.
        pieces = ["<s>", "<pad>", "</s>", "[UNK]", "<mask>", *words, *characters, *(f"##{c}" for c in characters)]
        return transformers.MPNetTokenizer(vocab={piece: index for index, piece in enumerate(dict.fromkeys(pieces))})
    if family == "xlm-roberta":
        pieces = [(piece, 0.0) for piece in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
        pieces += [(f"▁{word}", -1.0) for word in words] + [
            (c, -5.0) for c in "▁" + characters + string.ascii_uppercase
        ]
        return transformers.XLMRobertaTokenizer(vocab=pieces)
    if family == "roberta":
        return transformers.RobertaTokenizer().train_new_from_iterator(texts, 400, show_progress=False)
    backend = Tokenizer(models.BPE())
    backend.normalizer = normalizers.NFC()
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(texts, trainer)
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", [("[CLS]", 2), ("[SEP]", 3)]
    )
    names = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token", "mask_token"], specials, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **names)


def prepared_trainer(task, *, output_dir, threads=None, **flags):
    """A run up to its first step."""
    from modeling_gbm_mtl.training import run

    request = run.resolve_request(task, flags)
    return run._prepared(request, run.trainer_arguments(request.recipe.training), output_dir, threads)[0]


def make_model(encoder, tasks=TASKS, **settings):
    torch.manual_seed(0)
    settings = {"num_blocks": 3, "tower_width": 16, "tower_heads": 2} | settings
    return GbmMtlForTokenClassification.from_encoder(encoder, tasks=tasks, **settings).eval()


TUPLE_TASKS = {
    "opinion_tuples": {"kind": "tuples"},
    "aspect": {"kind": "spans"},
    "opinion": {"kind": "spans"},
    "polarity": {"kind": "span_label", "of": "aspect"},
}
TUPLES = TaskConfig("opinion_tuples", "tuples", labels=("negative", "positive"), categories=("food", "place"))


def tuple_review(rng):
    """One sentence with whole opinions, in one of the forms that only tuples can say."""
    name, other = rng.sample(list(ASPECTS), 2)
    word, second = rng.sample(list(OPINIONS), 2)
    text, parts = rng.choice(
        [
            (f"the {name} was {word}.", [(name, word)]),
            (f"the {name} was {word} but {second}.", [(name, word), (name, second)]),
            (f"{word} {name}, {other}.", [(name, word), (other, word)]),
            (f"{word} {name} but the {other} was {second}.", [(name, word), (other, second)]),
            (f"the second {name} was {word}.", [(name, word), (f"second {name}", word)]),
            (f"it was {word}.", [(None, word)]),
            (f"it rained on the {name}.", [(name, None)]),
            ("prices soared today.", [(None, None)]),
            ("we came by bus.", []),
        ]
    )
    tuples = [
        {
            "aspect": aspect,
            "opinion": opinion,
            "polarity": OPINIONS.get(opinion, "negative"),
            "category": ASPECTS[aspect.removeprefix("second ")] if aspect else "place",
        }
        for aspect, opinion in parts
    ]
    return {"text": text, "opinion_tuples": tuples}


def tuple_reviews(count, seed=0):
    rng = random.Random(seed)
    return [tuple_review(rng) for _ in range(count)]
