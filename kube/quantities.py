"""Reads Kubernetes' quantities, such as 500m and 1Gi."""

import re
from decimal import Decimal

_FACTORS: dict[str, Decimal] = {
    **{f"{prefix}i": Decimal(1024) ** power for power, prefix in enumerate("KMGTPE", 1)},
    **{prefix: Decimal(1000) ** power for power, prefix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)},
}


def amount(quantity: int | str) -> Decimal:
    number, suffix = re.split(r"(?=[a-zA-Z]*$)", str(quantity), maxsplit=1)
    return Decimal(number) * _FACTORS[suffix]
