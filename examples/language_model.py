"""Teach a small open language model the mixes of `nash`, and measure its replies and its exact exploitability.

It needs `pip install transformers`, downloads 270 MB, and takes some 20 minutes on two cores. It writes its
data set to war_chats.jsonl, and the trained model to war_model/.
"""

import json
from functools import cache
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import war_agents
import war_env

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
CARDS = 4
RULES = {"cards": CARDS, "prize_order": "descending"}  # so small that the model can be asked about every history
START = "I bid ["
STEPS = 1500
LEARNING_RATE = 4e-3
WEIGHT_OF_EQUAL_COSTS = 0.25

torch.manual_seed(0)
rng = np.random.default_rng(0)
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32).requires_grad_(False)
CARD_TOKENS = tokenizer.convert_tokens_to_ids([str(card) for card in range(1, CARDS + 1)])


def data_set():
    """A chat for each different position of many random games, with the mix of `nash` and a weight.

    The positions in which the bids differ in cost are the lesson. The rest count little, but a model that never sees
    them answers there with spent cards, or with a habit.
    """
    games = war_env.batch("tactic", 5000, seed=0, **RULES)
    chats = {}
    for _ in range(CARDS - 1):  # The last card is no choice.
        positions = games.positions(0, history=True)
        mixes = war_agents.load("nash")(positions)
        costs_differ = np.nanmax(war_agents.bid_costs(positions), axis=1) > 0.001
        for prompt, mix, differ in zip(war_agents.prompts(positions), mixes, costs_differ, strict=True):
            reply = f"{START}{rng.choice(CARDS, p=mix) + 1}]"
            messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
            weight = 1.0 if differ else WEIGHT_OF_EQUAL_COSTS
            chats[prompt] = {"messages": messages, "mix": mix.tolist(), "weight": weight}
        games.step(np.column_stack([games.act(war_agents.load("random"), seat) for seat in range(2)]))
    return list(chats.values())


def tokens_of(prompt, reply=""):
    """`(1, length)`: a chat in which the model's answer has got as far as `reply`."""
    messages = [{"role": "user", "content": prompt}]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    return tokenizer(text + reply, add_special_tokens=False, return_tensors="pt").input_ids


def train(chats):
    """Only the last layer's MLP learns. All that comes before it then runs just once, which two cores can afford."""
    layer = model.model.layers[-1]
    caught = []
    features = []  # (chat, token of the reply, width): what reaches that MLP just before each token
    replies = []
    with layer.post_attention_layernorm.register_forward_pre_hook(lambda _, inputs: caught.append(inputs[0][0])):
        for chat in chats:
            prompt, reply = (message["content"] for message in chat["messages"])
            tokens = tokens_of(prompt, reply + tokenizer.eos_token)
            first = tokens_of(prompt).shape[1]
            model.model(tokens)
            features.append(caught.pop()[first - 1 : -1])
            replies.append(tokens[0, first:])
    features = torch.stack(features)
    replies = torch.stack(replies)
    is_the_card = torch.isin(replies[0], torch.tensor(CARD_TOKENS))
    mixes = torch.tensor([chat["mix"] for chat in chats])
    weights = torch.tensor([chat["weight"] for chat in chats])

    def logits(x):
        return model.lm_head(model.model.norm(x + layer.mlp(layer.post_attention_layernorm(x))))

    optimizer = torch.optim.Adam(layer.mlp.requires_grad_(True).parameters(), betas=(0.9, 0.98))
    for step in range(1, STEPS + 1):
        # The card's token learns the whole mix, in every chat. A few chats are enough for the words around it.
        log_chances = logits(features[:, is_the_card]).log_softmax(-1)[:, 0, CARD_TOKENS]
        card_loss = -(weights @ (mixes * log_chances).sum(1)) / weights.sum()
        few = torch.randint(len(chats), (4,))
        words = logits(features[few][:, ~is_the_card]).flatten(0, 1)
        word_loss = torch.nn.functional.cross_entropy(words, replies[few][:, ~is_the_card].flatten())

        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(20 * step / STEPS, 1 - step / STEPS)
        optimizer.zero_grad()
        (card_loss + word_loss).backward()
        optimizer.step()
        if step % 100 == 0:
            print(f"step {step:,} of {STEPS:,}: loss {card_loss.item():.3f} on the card", flush=True)
    model.requires_grad_(False)


def measure_replies(name, games):
    """Against `nash`, the model samples each reply, and gets no second try."""
    env = gym.make("war_env/TextWar-v0", opponent="nash", **RULES)
    infos = []
    for seed in range(games):
        prompt, _ = env.reset(seed=seed)
        for _ in range(CARDS - 1):
            asked = tokens_of(prompt)
            tokens = model.generate(asked, attention_mask=torch.ones_like(asked), max_new_tokens=24, do_sample=True)
            prompt, _, _, _, info = env.step(tokenizer.decode(tokens[0, asked.shape[1] :], skip_special_tokens=True))
            infos.append(info)
    cost = sum(info["cost"] for info in infos) / games
    print(f"{name}: {sum(info['invalid_reply'] for info in infos)} of {len(infos)} replies invalid, cost {cost:.3f}")


def measure_chances(name):
    """The model's chances of the legal cards, once its answer has got as far as the bracket, are a mix."""

    @cache
    def card_logits(prompt):
        return model(tokens_of(prompt, START), logits_to_keep=1).logits[0, -1, CARD_TOKENS].double()

    def agent(positions):
        mixes = positions.legal.astype(float)
        rows = np.flatnonzero(mixes.sum(axis=1) > 1)
        for row, prompt in zip(rows, war_agents.prompts(positions[rows]), strict=True):
            mixes[row] = card_logits(prompt).masked_fill(torch.tensor(~positions.legal[row]), -torch.inf).softmax(0)
        return mixes

    agent.depends_on = "history"
    print(f"{name}: exact exploitability {war_agents.exploit(agent, exact=True, **RULES)['exploitability']:.3f}")


print(f"random: exact exploitability {war_agents.exploit('random', **RULES)['exploitability']:.3f}")
measure_replies("before training", games=10)
measure_chances("before training")

chats = data_set()
Path("war_chats.jsonl").write_text("".join(json.dumps(chat) + "\n" for chat in chats), "utf-8")
train(chats)
model.save_pretrained("war_model")
tokenizer.save_pretrained("war_model")

measure_replies("after training", games=40)
measure_chances("after training")
