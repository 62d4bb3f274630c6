"""The steps of a JSON Pointer, in which a key's ~ and / are escaped."""


def pointer_step(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def pointer_key(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")
