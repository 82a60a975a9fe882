"""Pgx with mctx, at its best batch size and precision."""

from functools import partial

import jax
import jax.numpy as jnp
import mctx
import pgx

from tests.benchmarks.cases import ROOT_MOVES, SIMULATIONS, calls_per_second

ENVIRONMENTS = {"connect4": "connect_four", "go9": "go_9x9"}


def make_network(case, environment, dtype):
    """Our stem, trunk and head, as a function of weights and observations."""
    rows, columns, planes = environment.observation_shape
    channels, actions, key = case.channels, environment.num_actions, jax.random.key(0)
    shapes = {
        "convolutions": [(3, 3, planes, channels)] + [(3, 3, channels, channels)] * 2 * case.blocks,
        "pooling": [(channels, channels)] * (case.blocks // 2),
        "head": [(channels, channels), (2 * channels, 2 * channels), (channels,), (2 * channels,)],
    }
    weights = {k: [0.04 * jax.random.normal(key, s, dtype) for s in v] for k, v in shapes.items()}

    def convolve(x, kernel):
        return jax.lax.conv_general_dilated(
            x, kernel, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC")
        )

    def forward(weights, observations):
        stem, *trunk = weights["convolutions"]
        x = jax.nn.relu(convolve(observations.astype(dtype), stem))
        for block, (first, second) in enumerate(zip(trunk[::2], trunk[1::2], strict=True)):
            hidden = convolve(x, first)
            if block % 2:
                hidden += x.mean((1, 2), keepdims=True) @ weights["pooling"][block // 2]
            x = jax.nn.relu(x + convolve(jax.nn.relu(hidden), second))
        per_cell, pooled, moves, outcome = weights["head"]
        cells = jax.nn.relu(x.reshape(len(x), rows * columns, channels) @ per_cell)
        board = jax.nn.relu(jnp.concatenate([cells.mean(1), cells.max(1)], 1) @ pooled)
        value = board @ outcome
        logits = jnp.concatenate([cells @ moves, value[:, None]], 1)[:, :actions]
        return logits.astype(jnp.float32), jnp.tanh(value).astype(jnp.float32)

    return weights, forward


def no_network(environment):
    """A look-up by a checksum of the observation, which XLA therefore cannot leave out."""
    key = jax.random.key(0)
    weights = (
        jax.random.randint(key, environment.observation_shape, 0, 256).astype(jnp.uint8),
        jax.random.normal(key, (256, environment.num_actions)),
        jax.random.uniform(key, (256,), minval=-1),
    )

    def forward(weights, observations):
        salt, logits, values = weights
        rows = (observations * salt).sum((1, 2, 3), dtype=jnp.uint8)
        return logits[rows], values[rows]

    return weights, forward


def mid_games(environment, batch, moves):
    """Like ours, these games do not pass, and stop short of a move that would end them."""

    def move(state, key):
        logits = jnp.log(state.legal_action_mask.astype(jnp.float32))
        logits = logits.at[-1].add(-20.0 * (environment.id != "connect_four"))
        after = environment.step(state, jax.random.categorical(key, logits))
        return jax.tree.map(partial(jnp.where, after.terminated), state, after), None

    def game(key):
        return jax.lax.scan(move, environment.init(key), jax.random.split(key, moves))[0]

    return jax.jit(jax.vmap(game))(jax.random.split(jax.random.key(0), batch))


def evaluations_per_second(case, batch, dtype):
    environment = pgx.make(ENVIRONMENTS[case.task])
    weights, forward = (
        make_network(case, environment, dtype) if case.blocks else no_network(environment)
    )

    def expand(weights, _, action, state):
        mover, state = state.current_player, jax.vmap(environment.step)(state, action)
        logits, value = forward(weights, state.observation)
        return mctx.RecurrentFnOutput(
            reward=state.rewards[jnp.arange(batch), mover],
            discount=jnp.where(state.terminated, 0.0, -1.0),
            prior_logits=jnp.where(state.legal_action_mask, logits, jnp.finfo(jnp.float32).min),
            value=jnp.where(state.terminated, 0.0, value),
        ), state

    @jax.jit
    def search(weights, state):
        logits, value = forward(weights, state.observation)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
        found = mctx.gumbel_muzero_policy(
            weights,
            jax.random.key(0),
            root,
            expand,
            SIMULATIONS,
            invalid_actions=~state.legal_action_mask,
            max_num_considered_actions=ROOT_MOVES,
        )
        return found.action, found.action_weights

    states = mid_games(environment, batch, case.opening_moves)
    rate = calls_per_second(lambda: jax.block_until_ready(search(weights, states)))
    return rate * batch * (SIMULATIONS + 1)


def measure(case):
    """It evaluates on every simulation, finished games included."""
    on_gpu = jax.default_backend() != "cpu"
    batches = (
        (1024, 4096, 16384) if on_gpu else (8, 32, 128) if case.blocks else (16, 64, 256, 1024)
    )
    rates = {
        (batch, dtype): evaluations_per_second(case, batch, dtype)
        for dtype in (("float32", "bfloat16") if case.blocks else ("float32",))
        for batch in batches
    }
    (batch, precision), rate = max(rates.items(), key=lambda item: item[1])
    tried = {f"{size} {dtype}": round(each) for (size, dtype), each in rates.items()}
    return {
        "simulations": rate,
        "evaluations": rate,
        "batch": batch,
        "precision": precision,
        "tried": tried,
    }
