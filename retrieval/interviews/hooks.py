from records.accounts.models import User
from records.cases.blindness import must_stay_blind
from records.cases.models import Case
from retrieval.interviews.models import Interview


@must_stay_blind.implement
def has_unfinished_interview(case: Case, user: User) -> bool:
    return Interview.objects.unfinished().filter(case=case, interviewer=user).exists()
