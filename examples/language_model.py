"""A small open language model as a player: its replies graded against perfect play, and its exact exploitability.

It needs `pip install transformers`, and downloads 270 MB. An argument names another chat model from Hugging Face.
"""

import re
import sys
from functools import cache

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import war_agents

NAME = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
RULES = {"cards": 4, "prize_order": "descending"}  # so small that the model can be asked about every history
START = "I bid ["  # Left to itself, so small a model gives no bid.
tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)


def chat(prompt):
    """The tokens of a chat in which the model's answer has begun with `START`."""
    text = tokenizer.apply_chat_template(
        [{"role": "user", "content": prompt}], tokenize=False, add_generation_prompt=True
    )
    return tokenizer(text + START, add_special_tokens=False, return_tensors="pt")


@cache
def answer(prompt):
    """The model's likeliest reply. For a hosted model, return its answer to `prompt` here, and drop the cache."""
    tokens = model.generate(**(asked := chat(prompt)), max_new_tokens=4, do_sample=False)
    return START + tokenizer.decode(tokens[0, asked.input_ids.shape[1] :], skip_special_tokens=True)


@cache
@torch.no_grad()
def mix(prompt):
    """The model's chances of each legal bid, once its answer has begun with a bracket. A card must be one token."""
    cards, chances = re.findall(r"\d+", prompt.splitlines()[-1]), np.zeros(RULES["cards"])
    logits = model(**chat(prompt), logits_to_keep=1).logits[0, -1]
    chances[np.array(cards, int) - 1] = logits[tokenizer.convert_tokens_to_ids(cards)].softmax(0).numpy()
    return chances


def by_chances(positions):
    mixes, has_a_choice = positions.legal.astype(float), positions.legal.sum(axis=1) > 1
    for row, prompt in zip(np.flatnonzero(has_a_choice), war_agents.prompts(positions[has_a_choice]), strict=True):
        mixes[row] = mix(prompt)
    return mixes


def by_replies(prompts):
    return [answer(prompt) for prompt in prompts]


by_chances.depends_on = "history"

player = war_agents.from_text(by_replies)
for name, agent in {"its replies": player, "its chances": by_chances, "random": "random"}.items():
    (match,) = war_agents.evaluate(agent, "nash", games=100, **RULES)["results"]
    low, high = match["cost_interval"]
    print(f"{name}: cost {match['cost']:.3f} ({low:.3f} to {high:.3f}), {match['invalid_replies']} invalid replies")
for name, agent in {"its chances": by_chances, "random": "random"}.items():
    print(f"{name}: exact exploitability {war_agents.exploit(agent, exact=True, **RULES)['exploitability']:.3f}")
