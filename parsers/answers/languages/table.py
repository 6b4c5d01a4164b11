"""One row for each language. A field lists patterns in lower case, with `|` between them."""

from typing import NamedTuple


class Language(NamedTuple):
    common: str = ""
    """Frequent words, by which the language is known."""
    announces: str = ""
    """What stands just before an answer."""
    closes: str = ""
    """What may end the sentence after an answer."""
    either: str = ""
    both: str = ""
    maybe: str = ""
    denies: str = ""
    retracts: str = ""
    objects: str = ""
    """What opens a sentence that objects to the one before."""
    contrasts: str = ""
    supposes: str = ""
    negative: str = ""
    alters: str = ""
    """Bounds and arithmetic: beside one of these, a number is not the answer itself."""
    exceeds: str = ""
    """Bounds that rule out the number itself: "more than"."""
    bounds: str = ""
    """Bounds that allow it: "at least"."""
    extremes: str = ""
    """What shows that a question asks for a bound."""
    so: str = ""
    because: str = ""
    at: str = ""
    """What opens a condition, as in "9, attained at x = 3"."""
    at_end: str = ""
    """What closes one."""
    about: str = ""
    rejected: str = ""
    asks: str = ""
    in_order: str = ""
    any_order: str = ""
    respectively: str = ""
    numbers: str = ""
    """Words for numbers, counting up from 0 or from the last `value=`. `/` parts variants."""
    decimal_comma: bool = False


_IT = (
    r"(?:that|this|it|(?:the|my|this|that) (?:\w+ )?(?:answer|result|box|value|count|number|above))"
)
_BAD = r"(?:wrong|incorrect|false|invalid|mistaken|off|nonsense|an? (?:mistake|error|typo|slip))"
_GOOD = r"(?:right|correct|true|valid|it|(?:the|my) (?:\w+ )?answer)"

# fmt: off
ENGLISH = Language(
    common="the|is|are|and|for|with|that|which|we|this|it|than|at|by|when|thus|therefore|hence"
    "|answer|from|after|gives|get|has|have|what|how|find|there|out|mod|modulo|if|since|as|be"
    "|so|each|then|where|using|times|plus|million",
    either="or",
    maybe="maybe|perhaps|possibly|(?:could|might|may) (?:also|just as well|equally) be",
    retracts=rf"{_IT}(?: above)?(?: is|'s| was| seems| looks| must be| turns out(?: to be)?)"
    rf"(?: \w+ly)? (?:{_BAD}|not {_GOOD}|withdrawn|retracted|too (?:high|low|large|small|big))"
    rf"|{_IT} (?:can ?not|can't|couldn't|isn't|wasn't|does(?: not|n't))"
    rf"(?: \w+ly)?(?: be| seem| look| sound)? (?:{_GOOD}|make sense|check out|hold up|work)"
    rf"|(?:which|that) (?:is|was|turn(?:s|ed) out(?: to be)?) {_BAD}|we (?:must )?reject (?:it"
    rf"|this)\W*$"
    r"|i (?:hereby |must |have to |now )?(?:retract|withdraw|take (?:that|it|this|back))"
    r"|(?:disregard|ignore|forget|scrap|scratch|strike|discard|cancel|(?:do not|don't) (?:use"
    r"|trust))"
    r" (?:(?:that|this|it)(?=\W*$|[.,;:!]| [—–-])|what i|(?:the|my|that|this) (?:\w+ )?"
    r"(?:box|boxed|answer|result|above))|never ?mind|on second thoughts?|my (?:mistake|bad)|oops"
    r"|i(?: was|'m| am) (?:wrong|mistaken)|i(?: have|'ve)? (?:mis\w+ed|misread|forgot|overlooked"
    r"|double.counted|made an? (?:\w+ )?(?:mistake|error|slip))|i no longer|i give up|just kidding"
    r"|i (?:have not|haven't|did not|didn't|cannot|can't|could not|couldn't) (?:\w+ly )?solved?"
    r"|i (?:do not|don't) (?:stand by|believe|trust|know the)|(?:wait|actually|hmm+|hold on)\W+no"
    r"|no\W+wait|correction(?=:)|let me (?:redo|start (?:over|again))",
    objects="no(?=[,.!])|nope|wait|hmm+|hold on|hang on",
    contrasts="but|however|yet|instead|in fact|in reality|actually|really|with it|(?:is|are|do"
    "|does) not",
    denies="(?:can ?not|can't) (?:be|equal)|rules? out",
    supposes="without|suppose|supposing|assuming|were|had|would|naive(?:ly)?|tempting|(?:one"
    "|you) might"
    "|at first|initially|(?:common|typical) (?:mistake|error)|ignoring|first (?:guess|attempt|try)",
    negative="negative|minus|the (?:negative|opposite) of",
    exceeds="(?:more|less|fewer|greater|larger|smaller|bigger|higher|lower) than|exceeds",
    bounds="at (?:least|most)|no (?:more|less|fewer) than|than or equal to",
    extremes=r"\w{3,}est|least|most|fewer|m(?:in|ax)(?:im\w+)?|need\w*|must|requir\w+|necessary"
    r"|guarantee\w*|(?:en)?sure|enough|bound\w*|can|could|possible|until|before|have to",
    about=r"approx(?:imately|\.)?|about|roughly|around",
    rejected="extraneous|reject(?:ed|ing)?|discard(?:ed|ing)?|excluded|spurious|invalid|not valid",
    in_order=r"(?:(?:a|de)scending|(?:in|de)creasing|chronological|alphabetical|numerical|correct"
    r"|right|that|this|same|what|which) (?:order|sequence)|in order(?! (?:to|for|that)\b)"
    r"|order of (?:in|de)creasing|(?:\w+est|least|most|first|left|top|low"
    r"|high) to (?:the )?(?:\w+est|least|most|last|right|bottom|low|high)|(?:small|larg|great|low"
    r"|high|bigg|short|long|old|young|less)(?:est|er)(?: \w+)? first|(?:give|write|state|list"
    r"|enter|report)\b[^.?]{0,60}\b(?:first\b[^.?]{0,40}\b(?:then|second)|then the|followed by)"
    r"|(?:in the form(?:at)?|answer as):? \W?[a-z]+, ?[a-z]+(?=\W*$)|(?:^|(?<=[.:?] ))(?:rank"
    r"|sort|order|(?:re)?arrange)(?= )|(?:chronolog|alphabet)ically|(?<=\w )by (?:in|de)creasing"
    r"|(?:sorted|ordered|ranked) (?:by|from)|(?:start|beginn)ing (?:with|from) the (?:\w+est"
    r"|least|most)|traversal"
    r"|(?:find|write(?: down| out)?|list|give|what are) the (?:first|next) \w+ terms",
    any_order="(?:any|either) order|order (?:does|is) ?n[o']t",
    respectively="respectively",
)
LANGUAGES = {
    "English": ENGLISH,
    "Chinese": Language(
        common="[的是为為所以个個有多少答得共故选選果计算]",
        announces="(?:答案|结果|結果)(?:应该|應該|应|應|就|即)?(?:[是为為]|等[于於]|选|選|(?= ?:))"
        "|答(?= ?:)"
        "|(?:故|(?<!不)[应應][该該]?|所以|因此|我|本题)[选選][择擇]?|(?:因此|所以"
        "|故),? ?(?=[一总總]?共有)|(?:正确|正確)的?(?:选项|選項)[是为為]",
        closes="选项|選項|项",
        either="或者是?|或是|或(?![许許])|还是|還是|抑或",
        both="以及|和|与|與",
        maybe="(?<![种種个所])可能|也[许許]|或[许許]|说不定|也可以是|要[么麼]",
        denies="不是|非|不[应應][该該]?|不等[于於]|不[为為]|并非|並非|不[选選]|不可能",
        retracts="不[对對](?![称稱应應])|[算搞弄写寫想看][错錯]|[错錯]了|(?:答案|结果|結果|这"
        "|這)是?(?:有[误誤]|[错錯]|不正[确確])"
        "|撤回|收回|作[废廢]|更正|请忽略|請忽略",
        objects="不(?=,)|等等|等一下",
        contrasts="但|然而|实际上|其实",
        supposes="如果|假如|假[设設]|若",
        negative="负|負|负的",
        alters="至少|至多|最[多少]|以[上下内]|[大小多少][于於]|超[过過]|不到|平方(?![米厘千分公])"
        "|立方(?![米厘分])|根号|倍|分之|一半|倒数|相反数|次方|阶乘|[加减乘除]",
        exceeds="[大小多少高低][于於]|超[过過]|不到",
        bounds="至少|至多|不[大小多少高低][于於]|不超[过過]|以[上下]",
        extremes="最|需要|保[证證]",
        so="所以|因此|[于於]是|[从從]而|故|[则則]|即|[解可]?得到?",
        because="因[为為]|由[于於]?|根[据據]",
        at="[当當]且[仅僅][当當]|[当當]|此[时時]|其中|[对對](?:任意|所有)的?|在",
        at_end="[时時处處](?:取[得到]?(?:等[号號]|最[大小]值)?|等[号號]成立|成立)?",
        about="大?[约約](?:等[于於]|[为為是])?|近似值?(?:等[于於]|[为為])",
        rejected="(?:不合[题題]意,? ?)?[舍捨]去?|增根",
        asks="(?<!要)求|[计計]算",
        in_order="[从從由][小大高低左近远遠早强弱][到至]|[顺順升降]序|排序|依次",
        any_order="任意顺序|不[分计]顺序",
        respectively="分别[是为]",
        numbers="零/〇 一/壹 二/两/兩/贰 三/叁 四/肆 五/伍 六/陆 七/柒 八/捌 九/玖 十/拾 100=百/佰"
        " 1000=千/仟"
        " 10000=万/萬 100000000=亿/億",
    ),
    "Japanese": Language(
        common="[ぁ-ん]",
        announces="(?:答え?|正解|解答|回答|結果)(?:は|(?= ?:))",
        closes="です|だ|である|[にと]なります|[にと]なる",
        either="または|又は|あるいは|もしくは|それとも|か(?![らも])",
        both="および|と",
        maybe="かもしれ|たぶん|多分|おそらく|可能性",
        denies="では(?:ない|なく|ありません)|じゃない",
        retracts="間違[いえっ](?!(?:は|が)?(?:な[いく]|ありません))|違います|違う|誤りで|訂正"
        "|取り消|正しく(?:ない|ありません)",
        objects="いや|いいえ|待って",
        contrasts="しかし|実際",
        supposes="もし|仮に",
        negative="マイナス",
        alters="未満|少なくとも|より|乗",
        exceeds="未満|より(?:大き|小さ|多|少な)",
        bounds="少なくとも",
        so="よって|したがって|従って|ゆえに|より|つまり|すなわち",
        because="なぜなら",
        at="ただし",
        at_end="の(?:とき|時)",
        about="およそ",
        rejected="は?不適",
        in_order="[昇降い]順|順[にで番]",
        any_order="順不同",
        respectively="それぞれ",
    ),
    "Korean": Language(
        common="[가-힣]",
        announces="(?:정답|답|결과)(?:은|는|(?= ?:))",
        closes="입니다|이다|이에요|예요|[이가] 됩니다",
        either="또는|혹은|아니면|이거나|이나",
        both="그리고|및|와|과",
        maybe="아마도?|어쩌면|수도",
        denies="아닙니다|아니다|아니라|아님",
        retracts="틀렸|틀린 답|잘못|실수(?:했|를 했|였)|취소|철회|정정",
        objects="아니(?=,)|아니요|잠깐",
        contrasts="하지만|그러나",
        supposes="만약|만일",
        negative="마이너스",
        alters="이상|이하|미만|초과|적어도|최소|최대|제곱|분의|보다",
        exceeds="미만|초과|보다 (?:크|큽|작|많|적)",
        bounds="적어도|이상|이하",
        extremes="최[소대솟댓]|가장",
        so="따라서|그러므로|이므로|즉",
        because="왜냐하면",
        at_end="일 ?때|에서",
        about="대략|약",
        rejected="[은는]? ?(?:제외|무연근)",
        in_order="순서|차순|차례|것부터|순으로",
        respectively="각각",
        numbers="영 일/하나 이/둘 삼/셋 사/넷 오/다섯 육/여섯 칠/일곱 팔/여덟 구/아홉 십/열"
        " 20=스물 30=서른 40=마흔"
        " 50=쉰 60=예순 70=일흔 80=여든 90=아흔 100=백 1000=천 10000=만 100000000=억",
    ),
    "Russian": Language(
        common="это|ответ|что|как|так|равн[оаы]|равен|сколько|будет|итак|найдите|получаем"
        "|вычислите|результат|всего",
        announces="(?:ответ|результат|(?:правильный|верный) вариант)"
        "(?: равен| будет| это|(?= ?:| [—–-] | \\d))",
        either="или|либо",
        both="и",
        maybe="возможно|может|наверное|вероятно",
        denies="не(?: равн?[оае]н?)?",
        retracts="неверн(?:о|ый)|неправильн(?:о|ый)|ошибся|ошиблась|это ошибка|отзываю"
        "|беру (?:\\w+ )*назад|не может быть",
        objects="нет(?=,)|стоп|подождите",
        contrasts="но|однако",
        supposes="если|допустим|предположим",
        negative="минус",
        alters="больше|меньше|более|менее|минимум|максимум|корень|квадрате|кубе|степени|половина"
        "|плюс",
        exceeds="(?:больше|меньше|более|менее)(?:,? чем)?",
        bounds="не (?:больше|меньше|более|менее)(?: чем)?|как минимум",
        extremes=r"наи\w+|м(?:ин|акс)им\w+|нужно",
        so="значит|следовательно|поэтому|откуда|отсюда|тогда|то есть|итак",
        because="так как|поскольку|потому что",
        at="(?:достигается )?(?:при|в точке)|для(?: всех| любого)?|где|когда",
        about="примерно|приблизительно|около",
        rejected="не подходит|посторонний(?: корень)?|отбрасываем",
        asks="найдите|найти|вычислите",
        in_order=r"(?:возрастани|убывани)[яю]|по порядку|упорядочи\w+|от \w+шего к"
        r"|хронологическом",
        any_order="любом порядке",
        respectively="соответственно",
        numbers="ноль/нуль один/одна два/две три четыре пять шесть семь восемь девять десять"
        " одиннадцать двенадцать тринадцать четырнадцать пятнадцать шестнадцать семнадцать"
        " восемнадцать девятнадцать двадцать 30=тридцать 40=сорок 50=пятьдесят 60=шестьдесят"
        " 70=семьдесят 80=восемьдесят 90=девяносто 100=сто 200=двести 300=триста 400=четыреста"
        " 500=пятьсот 600=шестьсот 700=семьсот 800=восемьсот 900=девятьсот"
        " 1000=тысяча/тысячи/тысяч/тыс 1000000=миллион/миллиона/миллионов/млн"
        " 1000000000=миллиард/миллиарда/миллиардов/млрд",
        decimal_comma=True,
    ),
    "Spanish": Language(
        common="el|es|los|las|una|que|por|del|cuánt[oa]s?|cuál|respuesta|resultado|tanto|hay"
        "|calcula|porque",
        announces="(?:respuesta|resultado|solución|opción correcta)(?: final"
        "| correct[ao])?(?: es(?: igual a| la(?= [A-J]))?| ser[áí]a?|(?= ?:))",
        either="o bien|o|ó|u",
        both="y",
        maybe="tal vez|quizás?|posiblemente|(?:podría|puede) ser|a lo mejor",
        denies="no (?:es|son|puede ser)",
        retracts="me (?:he )?equivoc\\w+|me equivoqué|está mal|es incorrect[oa]|no es correct[oa]"
        "|retiro|cometí un error|no puede ser",
        objects="espera",
        contrasts="pero|sin embargo",
        supposes="si|supongamos",
        negative="menos",
        alters="más|mayor|menor|raíz|cuadrado|cubo|mitad|doble|entre|máximo|mínimo|negativo",
        exceeds="(?:más|menos|mayor|menor) (?:que|de)",
        bounds="al menos|por lo menos|como (?:máximo|mínimo)|a lo sumo",
        extremes=r"m[áí](?:x|n)im[oa]|m[ae][yn]or|necesita\w*",
        so="por (?:lo )?tanto|entonces|luego|así que|de donde|es decir",
        because="porque|ya que|pues(?:to que)?",
        at="(?:(?:se )?alcanza(?:d[oa])? )?(?:en|cuando|para(?: tod[oa])?|con)",
        about="aproximadamente|aprox|alrededor de|cerca de|unos",
        rejected="se descarta|descartad[oa]|descartando",
        asks="calcul[ae]|halla|encuentra|determina",
        in_order="orden[ae]|en orden|de m[ea][nyi]or a m[ea][nyi]or|cronológicamente",
        any_order="cualquier orden",
        respectively="respectivamente",
        numbers="cero uno dos tres cuatro cinco seis siete ocho nueve diez/dieci once doce trece"
        " catorce quince dieciséis 20=veinte/veinti 22=veintidós veintitrés 26=veintiséis"
        " 30=treinta 40=cuarenta 50=cincuenta 60=sesenta 70=setenta 80=ochenta 90=noventa"
        " 100=cien/ciento/cientos 500=quinientos 700=setecientos 900=novecientos 1000=mil"
        " 1000000=millón/millones",
        decimal_comma=True,
    ),
    "Portuguese": Language(
        common="é|são|uma|não|quant[oa]s?|qual|resposta|portanto|então|temos|calcule|pois",
        announces="(?:resposta|resultado|solução|(?:alternativa|opção) correta)(?: final"
        "| corret[ao])?(?: é(?: igual a)?| será|(?= ?:))",
        either="ou",
        both="e",
        maybe="talvez|possivelmente|pode(?:ria)? ser",
        denies="não(?: é)?",
        retracts="errei|me enganei|enganei-me|está (?:errad|incorret)[oa]|não está (?:cert"
        "|corret)[oa]|cometi um erro|desconsidere",
        objects="não(?=,)|espere",
        contrasts="mas|porém",
        supposes="se|suponha",
        alters="mais|maior|raiz|quadrado|metade|dobro",
        exceeds="(?:mais|maior|menor) (?:do )?que|mais de",
        bounds="pelo menos|no (?:máximo|mínimo)",
        extremes="maior",
        so="portanto|logo|então|assim|ou seja",
        because="pois|já que",
        at="(?:atingid[oa] )?(?:em|quando)",
        asks="encontre",
        in_order="em ordem|do m[ea][ni]or (?:para o|ao)",
        any_order="qualquer ordem",
        numbers="1=um dois/duas três quatro cinco seis sete oito nove dez onze doze treze quatorze"
        " quinze dezesseis dezessete dezoito dezenove vinte 30=trinta 40=quarenta 50=cinquenta"
        " 60=sessenta 80=oitenta 100=cem/cento/centos 200=duzentos 300=trezentos 500=quinhentos"
        " 1000000=milhão/milhões 1000000000=bilhão/bilhões",
        decimal_comma=True,
    ),
    "French": Language(
        common="le|les|est|une|donc|combien|quel|quelle|réponse|résultat|pour|dans|sont|vaut"
        "|calculez|font",
        announces="(?:réponse|résultat|solution(?= est)|bonne option|option(?= correcte))"
        "(?: finale?| correcte?)?(?: est| sera"
        "| vaut|(?= ?:))",
        either="ou bien|ou",
        both="et",
        maybe="peut-être|possiblement|pourrait (?:aussi )?être",
        denies="pas",
        retracts="me suis trompée?|(?:c'est|est) (?:faux|fausse|incorrecte?)|pas (?:correct|juste"
        "|ça)|je retire|fait une erreur|ignorez",
        objects="non(?=,)|attendez|attends",
        contrasts="mais|cependant",
        supposes="supposons",
        negative="moins",
        alters="plus|racine|carré|moitié|supérieure?|inférieure?",
        exceeds="(?:plus|moins) (?:de|que)|(?:sup|inf)érieure? à",
        bounds="au (?:moins|plus)",
        extremes="plus (?:petit|grand)e?|faut",
        so="donc|alors|ainsi|d['’]où|soit|c['’]est-à-dire",
        because="car|parce que|puisque",
        at="(?:(?:atteint|obtenu)e? )?(?:en|pour(?: tout)?|lorsque|quand|avec)",
        about="environ|approximativement|à peu près",
        rejected="(?:est )?(?:rejeté|exclu)e?|on rejette",
        asks="trouve[rz]|calcule[rz]|détermine[rz]",
        in_order=r"ordre (?:dé)?croissant|dans (?:l'|cet )ordre|(?:rangez?|classez|ordonnez?) les"
        r"|du plus \w+ au plus|ordre chronologique",
        any_order=r"quel ordre(?=\.)",
        respectively="respectivement",
        numbers="zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze"
        " quinze seize 20=vingt 30=trente 40=quarante 50=cinquante 60=soixante"
        " 80=quatre-vingt/quatre-vingts 100=cent/cents 1000=mille 1000000=million/millions"
        " 1000000000=milliard/milliards",
        decimal_comma=True,
    ),
    "German": Language(
        common="der|die|das|ist|sind|eine?|wie|viele?|antwort|ergebnis|ergibt|berechne|löse|für"
        "|von|beträgt|mit",
        announces="(?:antwort|ergebnis|lösung|resultat|(?:richtig|korrekt)e option)"
        "(?: ist| lautet| beträgt|(?= ?:))(?: also"
        "| somit| daher)?",
        either="oder|bzw\\.",
        both="und",
        maybe="vielleicht|eventuell|möglicherweise|könnte",
        denies="nicht|keine?",
        retracts="ist falsch|war falsch|stimmt nicht|nicht (?:richtig|stimmen|korrekt)|verrechnet"
        "|geirrt|(?:nehme|ziehe) (?:\\w+ )+zurück|mein fehler",
        objects="nein|moment(?=[,:])|warte|halt(?=,)",
        contrasts="aber|jedoch",
        supposes="wenn|falls|angenommen",
        alters="mindestens|höchstens|mehr|weniger|größer|kleiner|wurzel|quadrat|hoch|hälfte|mal"
        "|zwischen|über|unter",
        exceeds="(?:mehr|weniger|größer|kleiner) als",
        bounds="mindestens|höchstens",
        extremes=r"(?:klein|größ)s?te\w?|braucht|muss",
        so="also|daher|somit|folglich|deshalb|damit|das heißt",
        because="weil|denn|da|wegen",
        at="(?:erreicht )?(?:bei|für(?: alle)?|wobei)",
        about="etwa|ungefähr|circa|ca|rund",
        rejected="entfällt|verworfen|scheidet aus",
        asks="berechne|bestimme",
        in_order=r"reihenfolge|(?:auf|ab)steigend\w*|sortier\w*|ordne\w?|der größe nach"
        r"|chronologisch",
        any_order="beliebiger reihenfolge",
        numbers="null eins/ein/eine zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"
        " 16=sechzehn siebzehn 20=zwanzig 30=dreißig 40=vierzig 50=fünfzig 60=sechzig 70=siebzig"
        " 80=achtzig 90=neunzig 100=hundert 1000=tausend 1000000=millionen/mio"
        " 1000000000=milliarde/milliarden/mrd",
        decimal_comma=True,
    ),
    "Italian": Language(
        common="il|è|sono|che|quant[oaie]|risposta|risultato|quindi|della|calcola|perché",
        announces="(?:risposta|risultato|soluzione|opzione(?= corretta))"
        "(?: finale| corrett[ao]| giusta)?(?: è(?: la(?= [A-J]))?| sarà"
        "|(?= ?:))",
        either="oppure",
        maybe="forse|magari|potrebbe essere",
        denies="non(?: è)?",
        retracts="sbagliat[oa]|è errat[oa]|non è (?:corrett|giust)[oa]|ritiro|fatto un errore",
        objects="aspetta|anzi",
        contrasts="ma|però",
        supposes="supponiamo",
        negative="meno",
        alters="almeno|più|maggiore|minore|radice|quadrato|metà|doppio",
        exceeds="(?:più|meno|maggiore|minore) di",
        bounds="almeno|al (?:più|massimo)",
        extremes="massim[oa]",
        so="quindi|dunque|perciò|pertanto|da cui|cioè",
        because="perché|poiché",
        at="raggiunt[oa] (?:in|per)|per ogni",
        about="approssimativamente",
        rejected="scartat[oa]|non accettabile",
        asks="calcola|trova",
        in_order=r"ordin[ae]|dal più \w+ al più",
        any_order="qualsiasi ordine",
        respectively="rispettivamente",
        numbers="1=uno due tre/tré quattro cinque sei sette otto nove dieci undici dodici tredici"
        " quattordici quindici sedici diciassette diciotto diciannove venti/vent 30=trenta/trent"
        " 40=quaranta/quarant 50=cinquanta/cinquant 60=sessanta/sessant 70=settanta/settant"
        " 80=ottanta/ottant 90=novanta/novant 1000=mila 1000000=milione/milioni"
        " 1000000000=miliardo/miliardi",
        decimal_comma=True,
    ),
    "Arabic": Language(
        common="هو|هي|في|كم|إذن|الإجابة|الجواب|الناتج|يساوي|على",
        announces="(?:ال[إا]جابة|الجواب|الناتج|النتيجة|الحل)(?: النهائية?| الصحيحة?)?(?: ه[وي]"
        "| [يت]ساوي|(?= ?:| \\d))",
        either="أو|او|أم",
        both="و",
        maybe="و?ربما|و?قد [يت]كون|لعل",
        denies="ليست?|لا يساوي",
        retracts="أخطأت|هذا خطأ|خاطئة?|غير صحيحة?|أسحب|أتراجع",
        objects="لا(?=,)|انتظر|مهلا",
        contrasts="و?لكن",
        supposes="لو|إذا",
        negative="سالب|ناقص",
        alters="أكثر|أقل|الأقل|الأكثر|أكبر|أصغر|جذر|تربيع|نصف|ضعف",
        exceeds="(?:أكثر|أقل|أكبر|أصغر) من",
        bounds="على الأ(?:قل|كثر)",
        extremes="أكبر|أصغر|أقل",
        so="إذن|لذلك|وبالتالي|ومنه",
        because="لأن",
        at="عندما|عند|حيث",
        about="تقريبا?ً?ا?|حوالي",
        rejected="مرفوضة?",
        asks="أوجد|احسب",
        in_order=r"(?:ال)?(?:تصاعدي|تنازلي)\S*|رتّ?ب|بالترتيب",
        numbers="صفر واحد اثنان/اثنين/اثنا ثلاثة أربعة خمسة ستة سبعة ثمانية تسعة عشرة/عشر"
        " 20=عشرون/عشرين 30=ثلاثون 40=أربعون 50=خمسون 60=ستون 70=سبعون 80=ثمانون 90=تسعون"
        " 100=مائة/مئة 1000=ألف/آلاف 1000000=مليون/ملايين 1000000000=مليار",
    ),
    "Hindi": Language(
        common="है|हैं|का|की|के|में|उत्तर|कितन[ेाी]|इसलिए",
        announces="(?:उत्तर|जवाब|परिणाम)(?: है| होगा|(?= ?:| [-\\dA-Za-z$\\\\(*]| \\S+ है))",
        closes="है|हैं|होगा",
        either="या फिर|या|अथवा",
        both="और",
        maybe="शायद|संभवतः|हो सकता",
        denies="नहीं",
        retracts="गलत|ग़लत|गलती|सही नहीं|वापस लेत[ाी]",
        objects="नहीं(?=,)|रुकिए|रुको",
        contrasts="लेकिन|परंतु",
        supposes="अगर|यदि",
        negative="ऋण|माइनस",
        alters="कम|अधिक|ज़्यादा|वर्गमूल|आधा|गुना",
        exceeds="से (?:अधिक|ज़्यादा|कम(?! से))",
        bounds="कम से कम",
        extremes="न्यूनतम|अधिकतम",
        so="इसलिए|अतः|यानी",
        because="क्योंकि",
        at="जब|जहाँ",
        at_end="पर|के लिए",
        about="लगभग|करीब",
        rejected="अमान्य",
        in_order="आरोही|अवरोही|क्रम में",
        respectively="क्रमशः",
        numbers="शून्य एक दो तीन चार पाँच/पांच छह सात आठ नौ दस ग्यारह बारह तेरह चौदह पंद्रह सोलह सत्रह"
        " अठारह उन्नीस बीस 25=पच्चीस 30=तीस 40=चालीस 50=पचास 60=साठ 70=सत्तर 80=अस्सी 90=नब्बे"
        " 100=सौ 1000=हज़ार/हजार 100000=लाख/lakh 10000000=करोड़/crore",
    ),
}
# fmt: on
