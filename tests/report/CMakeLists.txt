warpwise_test(report SOURCES channel_test.cpp collector_test.cpp printers_test.cpp symbols_test.cpp users_text_test.cpp
                     USES warpwise_html)
