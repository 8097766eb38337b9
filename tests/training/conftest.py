import json
import random

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoModel, BertConfig, PreTrainedTokenizerFast, RobertaConfig

from corpora.examples import read_examples

TOPICS = {
    "pet": "cat dog parrot horse rabbit lizard hamster goat",
    "food": "pizza sushi curry salad tacos noodles soup cake",
    "sport": "tennis soccer hockey golf rugby boxing rowing chess",
    "colour": "red blue green yellow purple orange black white",
}


def conversation(rng):
    """Only the persona tells which of a topic's answers is right."""
    facts = [(topic, rng.choice(values.split())) for topic, values in TOPICS.items()]
    rng.shuffle(facts)
    messages = [{"role": "system", "content": f"My {topic} is {value}."} for topic, value in sorted(facts)]
    for topic, value in facts:
        messages.append({"role": "user", "content": f"Which {topic} do you like?"})
        messages.append({"role": "assistant", "content": f"I like {value}!"})
    return {"messages": messages}


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A folder with train.jsonl and test.jsonl."""
    folder, rng = tmp_path_factory.mktemp("toy"), random.Random(0)
    for name, count in (("train", 200), ("test", 50)):
        lines = [json.dumps(conversation(rng)) + "\n" for _ in range(count)]
        (folder / f"{name}.jsonl").write_text("".join(lines))
    return folder


@pytest.fixture(scope="session")
def examples(toy):
    return read_examples([toy / "train.jsonl"], purpose="train")


def save_encoder(folder, config_type, tokenizer, trainer, examples):
    tokenizer.train_from_iterator(
        (text for e in examples for text in (*e.persona, *e.history, e.response)), trainer
    )
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    torch.manual_seed(0)
    config = config_type(
        vocab_size=tokenizer.get_vocab_size(),
        pad_token_id=0,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


@pytest.fixture(scope="session")
def bert(tmp_path_factory, examples):
    """A tiny untrained encoder."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(special_tokens=SPECIAL)
    return save_encoder(tmp_path_factory.mktemp("bert"), BertConfig, tokenizer, trainer, examples)


@pytest.fixture(scope="session")
def roberta(tmp_path_factory, examples):
    """One of another family, whose tokenizer sees case and spacing."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=SPECIAL, initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    return save_encoder(tmp_path_factory.mktemp("roberta"), RobertaConfig, tokenizer, trainer, examples)
