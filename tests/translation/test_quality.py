"""A floor for the starter's translations, far enough below its scores for any processor.

The sentences and their references were written by a language model for this test.
"""

import pytest
from sacrebleu.metrics import CHRF

LANGUAGES = "de", "fr", "ro"
FLOOR = 78
SENTENCES = {
    "The museum is closed on Mondays.": (
        "Das Museum ist montags geschlossen.",
        "Le musée est fermé le lundi.",
        "Muzeul este închis lunea.",
    ),
    "Our train arrived two hours late because of the snow.": (
        "Unser Zug kam wegen des Schnees zwei Stunden zu spät an.",
        "Notre train est arrivé avec deux heures de retard à cause de la neige.",
        "Trenul nostru a sosit cu două ore întârziere din cauza zăpezii.",
    ),
    "Please send us the documents before the end of the month.": (
        "Bitte senden Sie uns die Dokumente vor Ende des Monats.",
        "Veuillez nous envoyer les documents avant la fin du mois.",
        "Vă rugăm să ne trimiteți documentele înainte de sfârșitul lunii.",
    ),
    "The government wants to build more schools in rural areas.": (
        "Die Regierung will mehr Schulen in ländlichen Gebieten bauen.",
        "Le gouvernement veut construire plus d'écoles dans les zones rurales.",
        "Guvernul vrea să construiască mai multe școli în zonele rurale.",
    ),
    "She has lived in this city for more than ten years.": (
        "Sie lebt seit mehr als zehn Jahren in dieser Stadt.",
        "Elle vit dans cette ville depuis plus de dix ans.",
        "Ea locuiește în acest oraș de peste zece ani.",
    ),
    "If you have any questions, you can call us at any time.": (
        "Wenn Sie Fragen haben, können Sie uns jederzeit anrufen.",
        "Si vous avez des questions, vous pouvez nous appeler à tout moment.",
        "Dacă aveți întrebări, ne puteți suna oricând.",
    ),
    "The price of bread has not changed since last summer.": (
        "Der Preis für Brot hat sich seit letztem Sommer nicht geändert.",
        "Le prix du pain n'a pas changé depuis l'été dernier.",
        "Prețul pâinii nu s-a schimbat din vara trecută.",
    ),
    "Many children learn a second language at school.": (
        "Viele Kinder lernen in der Schule eine zweite Sprache.",
        "De nombreux enfants apprennent une deuxième langue à l'école.",
        "Mulți copii învață o a doua limbă la școală.",
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_starter_translates_well_enough(translate_all, language):
    references = [translations[LANGUAGES.index(language)] for translations in SENTENCES.values()]
    translations = [hypothesis["text"] for hypothesis in translate_all([*SENTENCES], target=language)]
    metric = CHRF(references=[references])
    assert metric.corpus_score(translations, None).score > FLOOR > 2 * metric.corpus_score([*SENTENCES], None).score
