import pytest

LOG = "user_id,role,text\n1,user,I keep bees.\n1,assistant,Nice.\n2,user,I keep bees.\n,user,Who am I?"


def test_a_group_chat_goes_to_one_user_under_its_speakers_names(read, samples):
    found = read(samples / "android.txt", user_id="u1")
    assert set(found("user_id", "role", "name")) == {("u1", "user", "Ada Simões"), ("u1", "user", "Rui Costa")}
    assert found.summary.notes[-1].startswith("no speaker is known to be u1")


@pytest.mark.parametrize(("user", "name"), [("u1", None), ("ada", "Ada Simões")])
@pytest.mark.parametrize("me", ["ada simões", "@adas", "U01"])
def test_me_is_the_user_by_any_of_their_names(read, samples, user, name, me):
    found = read(samples / "slack", user_id=user, me=[me])
    assert (found("name"), found.summary.notes) == ([name, name, "Rui Costa", "Mia Lund"], [])


def test_a_name_that_nobody_has_lists_the_speakers(refusal, samples):
    assert refusal(samples / "android.txt", me=["Ada"]) == (
        '--me: no message is from "Ada". The speakers are Ada Simões (2), Rui Costa (2)'
    )


def test_only_some_speakers(read, samples):
    found = read(samples / "android.txt", only=["Rui Costa"])
    assert (found("name"), found.summary.skipped["from a speaker that --only leaves out"]) == (["Rui Costa"] * 2, 2)


def test_per_speaker_gives_each_their_own_words(read, samples):
    assert read(samples / "slack", user_id=None, per_speaker=True)("user_id") == ["U01", "U01", "U02", "U77"]
    found = read(samples / "android.txt", user_id=None, per_speaker=True, assistants=["Rui Costa"])
    assert found("user_id") == ["Ada Simões"] * 2


def test_a_column_names_the_user(read):
    found = read(LOG, user_id=None, user_column="User ID")
    assert found("user_id", "text") == [("1", "I keep bees."), ("1", "Nice."), ("2", "I keep bees.")]
    assert found.summary.problems == ["line 5: User ID names no user; --user would take such messages"]
    assert read(LOG, user_id="guest", user_column="user_id").summary.by_user == {"1": 2, "2": 1, "guest": 1}


def test_two_users_with_the_same_opening_both_keep_it(read):
    log = [{"user": user, "messages": [{"role": "user", "content": "I keep bees."}]} for user in "aba"]
    assert read(log, user_column="user")("user_id") == ["a", "b"]


def test_the_log_of_many_users_is_not_poured_into_one(read, refusal):
    assert refusal(LOG).startswith("line 4: user_id names more than one user. Pass --user-column user_id")
    log = [{"user": user, "messages": [{"role": "user", "content": "Hello"}]} for user in "ab"]
    assert "user names more than one user" in refusal(log)
    assert read(LOG, columns={"name": "user_id"})("name") == ["1", "1", "2", None]
