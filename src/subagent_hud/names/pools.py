"""The built-in names. Each pool: its theme, the agent types and the words in a task that pick it, and its names."""

POOLS = {
    "default": (
        "scientists",
        "",
        "",
        "Curie Darwin Faraday Galileo Kepler Newton Pasteur Planck Maxwell Bohr Meitner Mendel Tesla Volta Ampere "
        "Hubble Dirac Fermi Franklin Goodall Hodgkin Lavoisier Dalton Joule Kelvin Raman Rubin Sagan Leavitt Bose",
    ),
    "explore": (
        "explorers",
        "explore explorer scout",
        "explore find map locate search survey scan discover where",
        "Magellan Amundsen Shackleton Earhart Battuta Tasman Nansen Sacagawea Polo Cabot Hudson Bering Henson Tenzing "
        "Hillary Cousteau Gagarin Tereshkova Humboldt Pytheas Erikson Kingsley Bly Baret Flinders Mawson Tupaia "
        "Piccard Heyerdahl Tabei",
    ),
    "code": (
        "programmers",
        "coder worker developer engineer implementer",
        "implement code build add create feature program wire",
        "Hopper Lovelace Turing Knuth Dijkstra Ritchie Thompson Kernighan Liskov Hamilton Backus McCarthy Wirth Hoare "
        "Lamport Babbage Zuse Sammet Bartik Holberton Iverson Milner Naur Nygaard Perlis Kay Goldberg Wilkes Allen "
        "Strachey",
    ),
    "debug": (
        "detectives",
        "debugger debug investigator",
        "debug fix bug crash flaky investigate diagnose trace failing error",
        "Holmes Watson Marple Poirot Maigret Columbo Dupin Marlowe Spade Wimsey Morse Cadfael Vane Lestrade Wolfe "
        "Campion Alleyn Dalgliesh Rebus Wallander Montalbano Ramotswe Fletcher Tennison Lecoq Thorndyke Bucket Cuff "
        "Kindaichi Feluda",
    ),
    "review": (
        "philosophers",
        "code-reviewer reviewer review critic",
        "review critique assess evaluate inspect",
        "Socrates Plato Aristotle Hypatia Kant Hume Spinoza Descartes Locke Arendt Beauvoir Confucius Mencius Seneca "
        "Epictetus Zeno Diogenes Averroes Avicenna Voltaire Montaigne Russell Popper Anscombe Murdoch Weil Ockham "
        "Laozi Hegel Rawls",
    ),
    "plan": (
        "architects",
        "plan planner architect",
        "plan design architect architecture propose outline roadmap",
        "Gaudi Hadid Wren Palladio Vitruvius Imhotep Sinan Aalto Gropius Niemeyer Utzon Saarinen Kahn Pei Ando Tange "
        "Barragan Bernini Bramante Alberti Mackintosh Sullivan Eames Fuller Gehry Doshi Fathy Scarpa Horta Lutyens",
    ),
    "test": (
        "inventors",
        "tester test-runner qa",
        "test verify validate coverage reproduce",
        "Edison Bell Watt Marconi Gutenberg Nobel Diesel Daimler Benz Lamarr Kwolek Latimer Goodyear Braille Jacquard "
        "Bessemer Whittle Sikorsky Otis Dunlop Biro Baird Farnsworth Cochrane Carver Arkwright Harrison Hero Jazari "
        "Lumiere",
    ),
    "docs": (
        "writers",
        "writer docs doc-writer technical-writer",
        "docs document documentation readme changelog summary summarise summarize explain",
        "Austen Dickens Tolstoy Woolf Borges Orwell Twain Bronte Shelley Chekhov Kafka Calvino Achebe Morrison Baldwin "
        "Cervantes Homer Sappho Dante Basho Murasaki Tagore Neruda Eliot Melville Verne Ibsen Goethe Rumi Angelou",
    ),
    "security": (
        "codebreakers and guardians",
        "security security-reviewer security-auditor auditor",
        "security audit vulnerability secret permission encrypt threat",
        "Rejewski Friedman Kerckhoffs Vigenere Kindi Tutte Clarke Welchman Driscoll Rowlett Zygalski Rozycki Kasiski "
        "Vernam Playfair Polybius Bazeries Painvin Beurling Feistel Argus Cerberus Heimdall Janus Talos Aegis Bastet "
        "Anubis Ladon Vesta",
    ),
    "data": (
        "mathematicians",
        "analyst data-scientist data-analyst",
        "data analyse analyze query sql database schema count statistics metrics",
        "Gauss Euler Noether Bayes Fermat Pascal Riemann Hilbert Ramanujan Euclid Laplace Fourier Cantor Galois "
        "Germain Mirzakhani Nightingale Tukey Markov Poisson Bernoulli Boole Leibniz Khwarizmi Fibonacci Erdos Godel "
        "Abel Cauchy Shannon",
    ),
    "research": (
        "scholars",
        "researcher research librarian claude-code-guide",
        "research compare study learn read look",
        "Herodotus Thucydides Tacitus Plutarch Livy Bede Gibbon Khaldun Champollion Ventris Kober Diderot Erasmus "
        "Pliny Strabo Biruni Linnaeus Panini Roget Webster Otlet Ranganathan Callimachus Tuchman Braudel Bloch Mead "
        "Boas Leakey Anning",
    ),
    "refactor": (
        "sculptors and painters",
        "refactorer code-simplifier simplifier",
        "refactor simplify rename clean cleanup tidy extract lint format",
        "Rodin Claudel Hepworth Moore Brancusi Donatello Noguchi Calder Giacometti Phidias Canova Bourgeois Asawa "
        "Vermeer Rembrandt Monet Matisse Kahlo Hokusai Hiroshige Klimt Miro Klee Goya Turner Cassatt Morisot Titian "
        "Giotto Escher",
    ),
    "perf": (
        "swift creatures",
        "performance optimizer profiler",
        "performance optimise optimize speed slow profile benchmark bench latency",
        "Cheetah Falcon Swift Marlin Gazelle Pronghorn Sailfish Greyhound Mako Kestrel Merlin Impala Springbok Hare "
        "Ostrich Wahoo Mustang Caracal Jaguar Ocelot Serval Osprey Harrier Albatross Petrel Tern Dragonfly Orca Lynx "
        "Puma",
    ),
    "ops": (
        "stars",
        "devops ops deployer sre task",
        "deploy release migrate migration upgrade install pipeline ci docker ship",
        "Sirius Vega Rigel Altair Polaris Antares Deneb Capella Arcturus Spica Procyon Canopus Aldebaran Regulus "
        "Castor Pollux Mira Mizar Alcor Bellatrix Achernar Fomalhaut Algol Electra Maia Alcyone Hadar Mimosa Nunki "
        "Shaula",
    ),
    "ui": (
        "composers",
        "designer frontend ui-designer",
        "ui ux css style layout frontend theme accessibility",
        "Bach Mozart Chopin Debussy Ravel Vivaldi Handel Haydn Schubert Brahms Mahler Verdi Puccini Sibelius Grieg "
        "Dvorak Bartok Satie Elgar Holst Purcell Joplin Ellington Gershwin Boulanger Hildegard Takemitsu Piazzolla "
        "Liszt Price",
    ),
}
