"""What the two operators that upkeep is compared with have in common."""

from upkeep.components.api import Json
from upkeep.components.kinds import KINDS
from upkeep.reconciler.status import timestamp

KIND = KINDS["AppService"]


def ready_status(document: Json) -> Json:
    ready = {"type": "Ready", "status": "True", "reason": "Applied", "message": "", "lastTransitionTime": timestamp()}
    return {"observedGeneration": document["metadata"]["generation"], "conditions": [ready]}
