from semface_core.errors import SemFaceError


class InterviewError(SemFaceError):
    pass
