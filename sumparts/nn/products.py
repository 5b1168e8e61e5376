"""Large matrix products in training, in bfloat16 on a processor that has instructions for it."""

import torch
from torch import Tensor
from torch.nn import functional

# Older releases of PyTorch have no way to ask.
_CAPABILITIES = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
HAS_BFLOAT16 = bool(_CAPABILITIES.get("avx512_bf16"))

# oneDNN compiles a kernel for each new shape, which costs more than the product. So the number of
# rows is rounded up to a multiple of this.
ROW_BLOCK = 64


def round_up(count: int, block: int = ROW_BLOCK) -> int:
    return -(-count // block) * block


def product_type(training: bool) -> torch.dtype:
    return torch.bfloat16 if training and HAS_BFLOAT16 else torch.float32


def linear(rows: Tensor, weight: Tensor, bias: Tensor, training: bool) -> Tensor:
    """As torch's. The arguments and the result are float32."""
    if (dtype := product_type(training)) == torch.float32:
        return functional.linear(rows, weight, bias)
    padded = functional.pad(rows.to(dtype), (0, 0, 0, round_up(len(rows)) - len(rows)))
    return functional.linear(padded, weight.to(dtype))[: len(rows)].float().add_(bias)


class Linear(torch.nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias, self.training)
