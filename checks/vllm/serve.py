"""`vllm serve` on a machine with no accelerator. Takes the same arguments."""

import sys

import vllm.platforms
from vllm.platforms.interface import Platform, PlatformEnum


class NoDevice(Platform):
    """A platform that asks for no kernels, since no model runs on it."""

    _enum = PlatformEnum.OOT
    device_name = "cpu"
    device_type = "cpu"

    @classmethod
    def import_kernels(cls) -> None:
        pass

    @classmethod
    def support_hybrid_kv_cache(cls) -> bool:
        return True

    @classmethod
    def supports_v1(cls, model_config: object) -> bool:
        return True

    @classmethod
    def is_async_output_supported(cls, enforce_eager: bool | None) -> bool:
        return False


# Outside `main`, because the engine's process imports this file too.
vllm.platforms._current_platform = NoDevice()


def main() -> None:
    from vllm.entrypoints.cli.main import main as vllm_main

    sys.argv.insert(1, "serve")
    vllm_main()


if __name__ == "__main__":
    main()
