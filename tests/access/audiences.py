"""Who may use each route. A new route fails the walk until it is listed here.

`name/METHOD` sets one method apart from the rest of its route.
"""

ADMINISTRATOR = {"administrator"}
RESEARCHERS = ADMINISTRATOR | {"researcher"}
OFFICERS = ADMINISTRATOR | {"officer"}
CASE_TEAM = {"investigator", "colleague"}
INVESTIGATORS = ADMINISTRATOR | CASE_TEAM | {"outsider"}
SEARCHERS = RESEARCHERS | INVESTIGATORS
STAFF = SEARCHERS | OFFICERS
ANYONE = STAFF | {"witness", "worker", "stranger"}

# These routes are walked on a research gallery that the researcher works on.
GENERAL = [
    (
        ANYONE,
        "accounts:provider accounts:provider_return accounts:sign_in accounts:sign_in_code operations:health",
    ),
    (
        STAFF,
        """accounts:account accounts:sign_out accounts:tokens accounts:two_factor dashboard:api dashboard:home
        gallery:detail gallery:list gallery:photo gallery:portrait gallery:subject
        api:galleries api:gallery api:job api:schema api:signature api:subjects""",
    ),
    (
        SEARCHERS,
        """aggregation:list gallery:duplicates gallery:enrol gallery:enrolment gallery:new
        gallery:resolve_duplicate interviews:list interviews:new memory:try searches:list
        api:duplicate api:duplicates api:enrolment_files api:enrolments api:galleries/POST api:interviews
        interviews:statement api:statements
        api:new_search api:searches api:videos""",
    ),
    (
        SEARCHERS,
        """gallery:apply_enrolment gallery:discard_enrolment gallery:edit gallery:enrolment_layout
        gallery:held gallery:photos gallery:role gallery:unmerge
        api:apply_enrolment api:enrolment api:held_photos api:subject/PATCH api:subject_merge
        api:subject_move api:subject_photo api:subject_role api:subject_split api:subject_unmerge""",
    ),
    (STAFF, "gallery:delete api:subject"),
    (INVESTIGATORS, "cases:list cases:new api:cases"),
    (
        RESEARCHERS,
        """crowd:edit_study crowd:export crowd:import crowd:labels crowd:make_payout crowd:move_study
        crowd:new_study crowd:payment_file crowd:preview crowd:standing crowd:studies crowd:study
        evaluation:delete evaluation:detail evaluation:list evaluation:table jobs:cancel jobs:retry
        memory:answers memory:list memory:new memory:replies memory:set_open memory:study memory:trials
        training:publish training:retrain training:runs training:signatures
        api:evaluation api:evaluation_table api:evaluations api:export_labels api:import_labels
        api:label_imports api:left_out_payment api:undo_import crowd:leave_out crowd:undo_import
        api:payment_file api:payouts api:publish_run api:runs api:scales api:studies api:study
        api:study_progress api:study_state api:worker_standing api:workers""",
    ),
    (
        OFFICERS,
        """accounts:audit accounts:export_audit
        gallery:settings protection:erase protection:export protection:home
        protection:person protection:receipt api:gallery/PATCH api:person_erasure api:person_export
        api:person_holdings api:person_look_up api:receipt api:receipts api:due_footage""",
    ),
    (
        ADMINISTRATOR,
        """accounts:reset_password accounts:reset_two_factor accounts:user accounts:users gallery:pack
        memory:adopt operations:health_of_all operations:metrics searches:noise api:noise""",
    ),
    ({"researcher"}, "accounts:revoke_token"),
    ({"officer"}, "protection:erase_footage api:footage_erasure"),
]

# These are walked within a case, where only the people assigned to it get in.
IN_A_CASE = """
    aggregation:delete aggregation:face aggregation:frames aggregation:keep aggregation:lookup
    aggregation:replay api:video_replay
    aggregation:clock aggregation:picture api:video_clock api:video_likely_merges api:video_picture
    aggregation:merge aggregation:person aggregation:preview aggregation:video
    cases:confirm_access api:access_confirmation
    cases:assign cases:authorise cases:state cases:unassign cases:withdraw
    disclosure:bundles disclosure:download interviews:abandon interviews:detail interviews:hand_over
    reviews:candidate reviews:case reviews:list reviews:photo api:joint_searches api:short_list
    disclosure:summary api:case_summary api:sign_offs
    searches:candidate searches:detail searches:export searches:portrait searches:replay
    api:authorisation_withdrawal api:authorisations api:bundle_replays api:bundles api:candidate_leads
    api:candidate_reviews api:case api:case_people api:case_person api:case_reviews
    api:interview api:interview_abandon api:interview_link api:interview_searches
    api:replay_search api:search api:search_candidate
    api:video api:video_drop api:video_face api:video_frames api:video_look_up api:video_lookup
    api:video_merge api:video_people api:video_person api:video_rank api:video_restore api:video_split
""".split()  # noqa: SIM905

# These are walked on a casework gallery, whose list of custodians any of its users may read.
OF_CUSTODY = ["gallery:custodians", "gallery:end_custody", "api:custodians", "api:custodian"]

# These open to whoever has the right key in the address, and to no other key or account.
BY_KEY = """
    crowd:answers crowd:face crowd:join crowd:withdraw crowd:work interviews:witness memory:join memory:trial
    api:witness api:witness_answers api:witness_begin api:witness_description api:witness_pause
    api:witness_likenesses api:witness_plain_questions api:witness_replies
    api:witness_question api:witness_read_back api:witness_seal
""".split()  # noqa: SIM905

AUDIENCES = {name: audience for audience, names in GENERAL for name in names.split()}
