import numpy as np
from django.utils.translation import gettext as _

from aggregation.models import Lookup
from foundation.ui.charts import Mark, row_chart
from foundation.ui.wording import WORDING
from labelling.training import charts
from labelling.training.models import Method
from semface_core.attributes import KEYS
from semface_core.types import Signatures


def signature_chart(lookup: Lookup) -> str:
    if not lookup.signature:
        return ""
    if lookup.method == Method.PAPER:
        rows = [
            (WORDING[key].name, [Mark(lookup.signature[key][0])]) for key in KEYS if key in lookup.signature
        ]
        return row_chart(_("How the person looks"), rows, value_format="{:.0f}", x_label=_("Elo rating"))
    mean, sd = np.array([lookup.signature.get(key, (None, None)) for key in KEYS], float).T
    return charts.signature_chart(
        Signatures(mean[None], sd[None]), [k for k in KEYS if k in lookup.signature]
    )
