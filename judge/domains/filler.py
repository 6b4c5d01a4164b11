"""The words with which a reply acknowledges, announces or declines an answer."""

STOP_WORDS = frozenset(
    """a about above after again against ain all am an and any are aren as at be because been
    before being below between both but by can couldn d did didn do does doesn doing don down
    during each few for from further had hadn has hasn have haven having he her here hers herself
    him himself his how i if in into is isn it its itself just ll m ma me mightn more most mustn my
    myself needn no nor not now o of off on once only or other our ours ourselves out over own re s
    same shan she should shouldn so some such t than that the their theirs them themselves then
    there these they this those through to too under until up ve very was wasn we were weren what
    when where which while who whom why will with won wouldn y you your yours yourself
    yourselves""".split()
)
"""The words that NLTK counts as stop words, which IFBench's ratio is defined by."""

_ENGLISH = """able absolutely afraid ah ai alright amet analyze answer answers anything apologies
    apologize ask asked assist assistance begin blah break bye cannot carefully certainly come
    comply constraints content could course dolor done else empty figure filler final fine first
    follow followed following follows get give glad go going good got great happy hello help helps
    hey hi hmm hope idea indeed information instruction instructions ipsum know let lets like look
    lorem maybe moment na need needed next none nope nothing null oh ok okay one placeholder please
    problem proceed process provide question questions reason reasoning reply request requested
    respond response right see sit solution solve something sorry start step steps sure take task
    tbd test text thank thanks think thinking thought title todo try uh um unable understand
    understood unfortunately us well word words work would yeah yep yes"""
_OPENERS = {
    "Arabic": "الحل الإجابة الجواب حسنا بالتأكيد خطوة بخطوة دعنا نحل هذه المسألة هي هو التفكير",
    "French": """réponse voici voilà bien sûr accord étape étapes raisonnement réflexion processus
        résolvons problème pensée la le les ce est par de ma""",
    "German": """antwort lösung gerne natürlich klar schritt gedankengang lösen lass uns wir hier
        ist lautet die das dieses für meine""",
    "Hindi": "उत्तर हल समाधान जवाब ठीक है ज़रूर चरण आइए इस समस्या को दर करें यह",
    "Italian": "risposta soluzione ecco certo ragionamento risolviamo questo il è dopo",
    "Korean": "답 답변 정답 정답은 답은 풀이 해설 해결 물론입니다 알겠습니다 단계별로 생각 과정",
    "Portuguese": "resposta solução aqui passo raciocínio pensamento processo é",
    "Russian": """ответ решение конечно хорошо вот шаг шагом за давайте решим эту задачу ход мыслей
        рассуждение мой""",
    "Spanish": """respuesta solución claro vale aquí está paso razonamiento pensamiento proceso
        vamos resolver resolvamos este problema el es mi""",
}
UNSPACED_OPENERS = """解 答 答案 解答 解析 回答 解决 思考 过程 思路 分析 步骤 一步 逐步 首先 好的
    当然 让 我 们 来 这个 问题 以下 如下 是 的 地 吧 解説 かいせつ 答え こたえ 解き 過程 問題
    承知 しました ましょう です この ステップ バイ は を の で คำตอบ วิธีทำ คือ""".split()
"""Chinese, Japanese and Thai."""

FILLER = STOP_WORDS.union(UNSPACED_OPENERS, *map(str.split, (_ENGLISH, *_OPENERS.values())))
