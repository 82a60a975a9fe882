"""What this machine can do. Choices rest on these facts and never on a timing, so runs repeat."""

import torch


def _cpu_has(*features: str) -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(feature) for feature in features)


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _cpu_has("avx512_bf16", "amx_bf16")


def int8_weight_levels() -> int:
    """x86 without VNNI adds pairs of products in 16 bits, which full-range weights saturate."""
    return 63 if _cpu_has("sse2") and not _cpu_has("avx512_vnni", "avx_vnni") else 127


def default_accelerator() -> str:
    """Apple's GPU is used only on request."""
    return "cuda" if torch.cuda.is_available() else "cpu"
