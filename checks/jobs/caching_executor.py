"""The scripted worker, with the KV cache that vLLM's prefix caching needs.

The scheduler only keeps the books of a cache, so no memory stands behind this one.
"""

import torch
from scripted_executor import ScriptedExecutor
from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager
from vllm.v1.kv_cache_interface import AttentionSpec, KVCacheLayerConfig

# vLLM's default on a GPU.
BLOCK_TOKENS = 16
# Enough that no job has a block evicted.
BLOCKS = 65536
LAYER = AttentionSpec(
    block_size=BLOCK_TOKENS, num_kv_heads=1, head_size=64, dtype=torch.bfloat16
)


class CachingExecutor(ScriptedExecutor):
    """Claims one layer of full attention."""

    def get_kv_cache_layer_configs(self) -> list[dict[str, KVCacheLayerConfig]]:
        return [{"layers.0.attention": FullAttentionManager.layer_config(LAYER)}]

    def determine_available_memory(self) -> list[int]:
        return [BLOCKS * LAYER.page_size_bytes]
