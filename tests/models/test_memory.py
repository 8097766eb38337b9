import pytest
import torch

from retriever.models.config import NetworkConfig
from retriever.models.inputs import LAST_TURN, PADDING, PERSONA, memory_slots
from retriever.models.memory import MEMORIES

CONFIG = NetworkConfig(width=8, state_width=8, history=3)


def slots(count):
    torch.manual_seed(0)
    return torch.nn.functional.normalize(torch.randn(1, count, 8), dim=-1), torch.randn(1, count, 8)


def test_the_newest_turns_are_read():
    texts, roles = memory_slots(CONFIG, ["persona"], ["a", "b", "c", "d"])
    assert texts == ["persona", "d", "c", "b"]
    assert roles == [PERSONA, LAST_TURN, LAST_TURN + 1, LAST_TURN + 2]


def test_a_role_tells_the_speaker_however_old_the_turn():
    _, roles = memory_slots(NetworkConfig(history=40, use_persona=False), ["persona"], range(40))
    assert [(role - LAST_TURN) % 2 for role in roles] == [0, 1] * 20


def test_the_memory_network_is_one_hop_with_a_residual():
    vectors, states = slots(3)
    memory = MEMORIES["memory"](CONFIG)
    memory.shift.bias.data.zero_()
    query, _ = memory(vectors, states, torch.tensor([[PERSONA, PERSONA, LAST_TURN]]))
    sentences, context = vectors[0, :2], vectors[0, 2]
    attention = (sentences @ context * memory.log_sharpness.exp()).softmax(0)
    torch.testing.assert_close(query[0], context + attention @ sentences)


@pytest.mark.parametrize("arch", MEMORIES)
def test_padding_and_the_order_of_the_persona_change_nothing(arch):
    vectors, states = slots(5)
    memory = MEMORIES[arch](CONFIG)
    for parameter in memory.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    roles = torch.tensor([[PERSONA, PERSONA, LAST_TURN, LAST_TURN + 1, PADDING]])
    swapped = [1, 0, 2, 3]
    torch.testing.assert_close(
        memory(vectors, states, roles)[0], memory(vectors[:, swapped], states[:, swapped], roles[:, :4])[0]
    )
