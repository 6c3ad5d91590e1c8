from records.accounts.audit_views import case_called
from records.cases.models import Case


@case_called.implement
def id_of_case(reference: str) -> int | None:
    return Case.objects.filter(reference__iexact=reference).values_list("pk", flat=True).first()
